// Reads the containers in which nvcc embeds PTX and machine code.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::ptx {

struct FatbinaryEntry {
  enum class Kind : u16 { kPtx = 1, kCubin = 2 };

  Kind kind{};
  u32 architecture = 0;
  u64 flags = 0;
  std::string_view stored;  // possibly compressed
  u64 uncompressed_size = 0;

  // For a target such as sm_90a, which runs on that architecture alone.
  [[nodiscard]] bool is_architecture_specific() const;
  [[nodiscard]] std::string contents() const;
};

// The entries view the bytes that it was made from. All throw Status::kInvalidImage.
class Fatbinary {
 public:
  explicit Fatbinary(std::string_view bytes);

  // For a container in the program's memory, whose header is trusted for its size.
  static Fatbinary at(const void* container);
  // All containers in a fatbinary file, an object, a library or a program.
  static std::vector<Fatbinary> all_in(std::string_view file);
  static bool is_binary(std::string_view file);

  // The newest PTX that is not above `architecture`, else the oldest above it.
  [[nodiscard]] const FatbinaryEntry* choose_ptx(u32 architecture) const;
  // The cubin that a GPU of `architecture` would run.
  [[nodiscard]] const FatbinaryEntry* choose_cubin(u32 architecture) const;

 private:
  std::vector<FatbinaryEntry> entries_;
  u64 size_ = 0;
};

}  // namespace warpsim::ptx
