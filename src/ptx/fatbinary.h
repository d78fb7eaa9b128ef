// Reads the containers in which nvcc embeds PTX and machine code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::ptx {

struct FatbinaryEntry {
  enum class Kind : u16 { kPtx = 1, kCubin = 2 };

  Kind kind = Kind::kPtx;
  u32 architecture = 0;
  u64 flags = 0;
  std::string_view stored;  // possibly compressed
  u64 uncompressed_size = 0;
  std::string_view options{};  // for ptxas

  // For a target such as sm_90a, which runs on that architecture alone.
  [[nodiscard]] bool is_architecture_specific() const;
  [[nodiscard]] std::string contents() const;
};

// The entries view the bytes that it was made from. All throw Status::kInvalidImage.
class Fatbinary {
 public:
  static constexpr u32 kMagic = 0xBA55ED50;

  explicit Fatbinary(std::string_view bytes);

  static bool starts(std::string_view bytes);
  // For a container in the program's memory, whose header is trusted for its size.
  static std::string_view bytes_at(const void* container);
  // Appends the containers that follow each other in `bytes`.
  static void read_all(std::string_view bytes, std::vector<Fatbinary>& all);

  [[nodiscard]] bool has_ptx() const;
  // The PTX and the cubins, which may carry PTX: from the newest that is not above `architecture`
  // down, and then from the oldest above it up.
  [[nodiscard]] std::vector<const FatbinaryEntry*> by_preference(u32 architecture) const;
  // The cubin that a GPU of `architecture` would run.
  [[nodiscard]] const FatbinaryEntry* choose_cubin(u32 architecture) const;

 private:
  std::vector<FatbinaryEntry> entries_;
  u64 size_ = 0;
};

}  // namespace warpsim::ptx
