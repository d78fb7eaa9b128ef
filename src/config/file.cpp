#include "config/file.h"

#include <unistd.h>
#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "base/types.h"

namespace warpsim::config {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // Comes with text pasted from a page.

// As Windows saves "Unicode" text.
std::string without_utf16(std::string text) {
  if (text.starts_with("\xFE\xFF")) swab(std::string(text).data(), text.data(), text.size());
  if (!text.starts_with("\xFF\xFE")) return text;
  const auto* units = reinterpret_cast<const char16_t*>(text.data());
  return boost::locale::conv::utf_to_utf<char>(units, units + text.size() / 2);
}

}  // namespace

std::string read_text(const std::string& file, std::string_view what, u32 most_mib) {
  try {
    std::string text = without_utf16(read_file(file, most_mib * kMiB));
    if (text.find('\0') != std::string::npos) {
      fail(Status::kBadSetting, "{}:1: this is not plain text; save it as UTF-8", file);
    }
    boost::replace_all(text, "\r\n", "\n");
    boost::replace_all(text, "\r", "\n");
    boost::replace_all(text, kNoBreakSpace, " ");
    return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::file_too_large)
      fail(Status::kBadSetting, "{} is not {}: the limit is {} MiB", file, what, most_mib);
    fail(Status::kBadSetting, "cannot read {}: {}", file, error.code().message());
  }
}

std::string without_comment(const std::string& line) {
  if (line.starts_with(';')) return "";
  return trimmed(line.substr(0, std::min({line.find('#'), line.find(" ;"), line.find("\t;")})));
}

}  // namespace warpsim::config
