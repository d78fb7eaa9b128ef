// Sections and symbols of an ELF file in memory, and checked reads from binary data.
#pragma once

#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::ptx {

constexpr u32 kElfMagic = 0x464C457F;

bool is_elf(std::string_view file);
bool is_cubin(std::string_view file);
bool is_archive(std::string_view file);

// The bytes of a 64-bit file in the program's memory, whose headers are trusted for its size.
std::string_view elf_at(const void* file);
// The ELF files in a static library.
std::vector<std::string_view> members_of(std::string_view archive);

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
  // The contents of all whose names start with `prefix`.
  [[nodiscard]] std::vector<std::string_view> sections_like(std::string_view prefix) const;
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
  take_bytes(bytes, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

template <class T>
T peek(std::string_view bytes) {
  return take<T>(bytes);
}

}  // namespace warpsim::ptx
