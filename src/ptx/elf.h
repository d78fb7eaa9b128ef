// Sections and symbols of an ELF file in memory, and checked reads from binary data.
#pragma once

#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::ptx {

bool is_elf(std::string_view file);

class ElfFile {
 public:
  struct Section {
    std::string_view bytes;  // a view of the file
    u64 size = 0;            // also of a section that takes no room in the file
  };

  // Throws Status::kInvalidImage.
  explicit ElfFile(std::string_view file);

  // Empty if there is no such section.
  [[nodiscard]] Section section(const std::string& name) const;
  // By index.
  [[nodiscard]] const std::vector<std::string>& symbols() const { return symbols_; }

 private:
  std::map<std::string, Section> sections_;
  std::vector<std::string> symbols_;
};

// Removes and returns the first `count` bytes. Throws Status::kInvalidImage if there are fewer.
std::string_view take_bytes(std::string_view& bytes, u64 count);

template <class T>
T take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, take_bytes(bytes, sizeof value).data(), sizeof value);
  return value;
}

template <class T>
T peek(std::string_view bytes) {
  return take<T>(bytes);
}

}  // namespace warpsim::ptx
