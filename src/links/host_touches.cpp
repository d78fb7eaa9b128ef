#include "links/host_touches.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/log.h"

namespace warpsim::links {
namespace {

constexpr u64 kHostPage = 4 * kKiB;
constexpr u64 kIsPresent = u64{1} << 63;

}  // namespace

HostTouches::~HostTouches() {
  for (const int file : {file_, page_map_}) {
    if (file >= 0) close(file);
  }
}

// Physical numbers only rise, and so does the size of the file.
void HostTouches::watch(u64 address, u64 bytes, u64 first) {
  if (file_ < 0) {
    file_ = memfd_create("warpsim-managed", MFD_CLOEXEC);
    page_map_ = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  }
  const auto offset = static_cast<off_t>(first * kPageBytes);
  if (ftruncate(file_, offset + static_cast<off_t>(bytes)) != 0 ||
      mmap(exec::host_pointer(address), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
           file_, offset) == MAP_FAILED)
    fail(Status::kOutOfMemory, "the host cannot map {} bytes of managed memory", bytes);
  madvise(exec::host_pointer(address), bytes, MADV_NOHUGEPAGE);
  ranges_[address] = bytes;
}

void HostTouches::release(u64 address) {
  madvise(exec::host_pointer(address), ranges_.extract(address).mapped(), MADV_REMOVE);
}

void HostTouches::forget() {
  for (const auto& [address, bytes] : ranges_)
    madvise(exec::host_pointer(address), bytes, MADV_DONTNEED);
}

std::optional<u64> HostTouches::next_used_page(u64 number) const {
  const off_t found = lseek(file_, static_cast<off_t>(number * kPageBytes), SEEK_DATA);
  return found < 0 ? std::nullopt : std::optional(found / kPageBytes);
}

ChunkMask HostTouches::touches_in(u64 address) const {
  std::array<u64, kPageBytes / kHostPage> entries{};
  const auto offset = static_cast<off_t>(address / kHostPage * sizeof(u64));
  if (pread(page_map_, entries.data(), sizeof entries, offset) != sizeof entries) {
    log::warning_once(
        "/proc/self/pagemap cannot be read, so managed memory is timed as if the host never "
        "touched it");
  }
  ChunkMask touched = 0;
  for (u64 i = 0; i < entries.size(); ++i)
    touched |= (entries[i] & kIsPresent) != 0 ? 1U << i * kHostPage / kChunkBytes : 0;
  return touched;
}

}  // namespace warpsim::links
