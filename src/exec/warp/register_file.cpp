#include "exec/warp/register_file.h"

#include <algorithm>

namespace warpsim::exec {

void RegisterFile::grow(const RegisterCounts& counts) {
  RegisterFile larger;
  u32 bytes = 0;
  for (std::size_t width = 0; width < kWidthCount; ++width) {
    const u32 held = capacity_[width];
    larger.capacity_[width] = counts[width] <= held ? held : std::max(counts[width], held * 3 / 2);
    larger.start_[width] = bytes;
    bytes += larger.capacity_[width] * register_bytes(static_cast<Width>(width));
  }
  larger.storage_.resize(divide_up<std::size_t>(bytes, sizeof(Lanes<u32>)));
  for (std::size_t width = 0; width < kWidthCount && is_allocated(); ++width) {
    std::copy(at(width, 0), at(width, capacity_[width]), larger.at(width, 0));
  }
  *this = std::move(larger);
}

}  // namespace warpsim::exec
