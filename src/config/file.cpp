#include "config/file.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "base/types.h"

namespace warpsim::config {
namespace {

constexpr u64 kLargestFile = kMiB;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // Comes with text pasted from a page.

}  // namespace

std::string read_text(const std::string& file) {
  try {
    std::string text = read_file(file, kLargestFile);
    if (text.find('\0') != std::string::npos) {
      fail(Status::kBadSetting, "{}:1: this is not plain text; save it as UTF-8", file);
    }
    boost::replace_all(text, "\r\n", "\n");
    boost::replace_all(text, "\r", "\n");
    boost::replace_all(text, kNoBreakSpace, " ");
    return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::file_too_large)
      fail(Status::kBadSetting, "{} is not a config file: the limit is 1 MiB", file);
    fail(Status::kBadSetting, "cannot read {}: {}", file, error.code().message());
  }
}

std::string without_comment(const std::string& line) {
  if (line.starts_with(';')) return "";
  return trimmed(line.substr(0, std::min({line.find('#'), line.find(" ;"), line.find("\t;")})));
}

}  // namespace warpsim::config
