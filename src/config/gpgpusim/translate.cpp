#include "config/gpgpusim/translate.h"

#include "base/text.h"
#include "config/gpgpusim/notices.h"
#include "config/gpgpusim/rules.h"

namespace warpsim::config::gpgpusim {

bool is_config(const std::string& file, const std::string& text) {
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('[')) return false;
    if (line.starts_with('-')) return true;
    if (!line.starts_with('#')) break;
  }
  return ("/" + file).ends_with(fmt::format("/{}", kFileName));
}

std::vector<std::string> translate(const std::string& file, const std::string& text,
                                   Config& config) {
  const Options options(file, text);
  const Translation translation = apply_rules(options);
  for (const auto& [key, value, place] : translation.assignments()) config.set(key, value, place);
  return notices_of(options, translation);
}

}  // namespace warpsim::config::gpgpusim
