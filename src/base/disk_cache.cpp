#include "base/disk_cache.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "base/system.h"

namespace warpsim {

DiskCache::DiskCache(std::string_view name) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && cache[0] == '/') {
    folder_ = fmt::format("{}/warpsim/{}", cache, name);
  } else if (home != nullptr && home[0] == '/') {
    folder_ = fmt::format("{}/.cache/warpsim/{}", home, name);
  }
}

std::string DiskCache::file_for(std::string_view key) const {
  const boost::uuids::name_generator_sha1 digest(boost::uuids::uuid{});
  return folder_ + '/' + to_string(digest(key.data(), key.size()));
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  try {
    std::string value = read_file(file_for(key));
    // A crash of the machine can leave an empty file.
    if (value.empty()) return std::nullopt;
    return value;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  // Readers see the whole file or none, since it gets its name last.
  std::string draft = folder_ + "/draft-XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const bool is_whole = write(file, value.data(), value.size()) == std::ssize(value);
  if (close(file) != 0 || !is_whole || std::rename(draft.c_str(), file_for(key).c_str()) != 0)
    unlink(draft.c_str());
}

}  // namespace warpsim
