#include "config/gpgpusim/notices.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/gpgpusim/reasons.h"
#include "config/gpgpusim/rules.h"
#include "config/gpgpusim/stock.h"

namespace warpsim::config::gpgpusim {
namespace {

std::vector<Setting> fields_in_order(const Options& options, const Stock& stock) {
  std::vector<Setting> all;
  for (const std::string& name : stock.removed())
    std::ranges::copy(options.fields(name), std::back_inserter(all));
  for (const auto& [name, fields] : options.stated())
    std::ranges::copy(fields, std::back_inserter(all));
  std::ranges::stable_sort(all, {}, &Setting::order);
  return all;
}

std::vector<std::string> remarks_on(const Setting& field, const Translation& translation) {
  std::vector<std::string> texts;
  for (const auto& [sources, text] : translation.remarks()) {
    if (std::ranges::count(sources, field.title(), &Setting::title) != 0) texts.push_back(text);
  }
  return texts;
}

// A rule can read an edit and still lose it, in a maximum or behind another option. Applying the
// rules again without the edit finds every such case.
bool changes_no_key(const Setting& original, const Options& options,
                    const Translation& translation) {
  const auto same = [](const Translation::Assignment& one, const Translation::Assignment& other) {
    return one.key == other.key && one.value == other.value;
  };
  try {
    return std::ranges::equal(apply_rules(options, &original).assignments(),
                              translation.assignments(), same);
  } catch (const Error&) {
    return false;  // Without the edit, the file would be refused.
  }
}

std::string line_for(const Setting& field, const std::string& file, const std::string& text) {
  if (field.is_stated())
    return fmt::format("{}: {} = {:.80}: {}", field.place, field.title(), field.text, text);
  if (field.text.empty()) return fmt::format("{}: {} is left out: {}", file, field.title(), text);
  return fmt::format("{}: {} is left out, so it is {}: {}", file, field.title(), field.text, text);
}

}  // namespace

std::vector<std::string> notices_of(const Options& options, const Translation& translation) {
  if (options.stated().empty())
    return {options.file() + ": it sets no option, so the GPU is GPGPU-Sim's default one"};
  const Stock stock(options);
  std::vector<std::string> lines;
  bool has_stock_remarks = false;
  for (const Setting& field : fields_in_order(options, stock)) {
    std::vector<std::string> texts = remarks_on(field, translation);
    if (!translation.has_used(field)) texts = {fmt::format("no effect; {}", why_unused(field))};
    if (!stock.is_edited(field)) {
      has_stock_remarks |= field.is_stated() && !texts.empty();
      continue;
    }
    const std::optional<Setting> original = stock.original(field);
    if (texts.empty() && original && changes_no_key(*original, options, translation))
      texts = {fmt::format("no effect; with the other options, it comes to the same as {}",
                           original->text)};
    if (!texts.empty()) lines.push_back(line_for(field, options.file(), joined(texts, "; ")));
  }
  if (has_stock_remarks) {
    lines.insert(lines.begin(),
                 options.file() + ": not every stock value is honoured; see from-gpgpusim.md");
  }
  return lines;
}

}  // namespace warpsim::config::gpgpusim
