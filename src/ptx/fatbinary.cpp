#include "ptx/fatbinary.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "ptx/elf.h"

namespace warpsim::ptx {
namespace {

constexpr u64 kLargestEntry = kGiB;
constexpr u64 kBestRatio = 1 << 15;  // zstd needs four bytes for a block of 128 KiB
constexpr u64 kLz4Flag = 0x2000;
constexpr u64 kZstdFlag = 0x8000;
constexpr u64 kSpecificFlag = 0x100000;

struct ContainerHeader {
  u32 magic;
  u16 version;
  u16 header_size;
  u64 entries_size;
};

struct EntryHeader {
  u16 kind;
  u16 version;
  u32 header_size;
  u64 padded_size;
  u32 compressed_size;
  u32 options_offset;
  u32 code_version;
  u32 architecture;
  u32 name_offset;
  u32 name_length;
  u64 flags;
  u64 reserved;
  u64 uncompressed_size;
};

// `header` is all of it, with the texts that follow its fixed part.
std::string_view options_in(std::string_view header, u32 offset) {
  if (offset == 0) return {};
  std::string_view place = header;
  take_bytes(place, offset);
  const u32 start = take<u32>(place);
  const u32 length = take<u32>(place);
  take_bytes(header, start);
  return take_bytes(header, length);
}

}  // namespace

bool FatbinaryEntry::is_architecture_specific() const { return (flags & kSpecificFlag) != 0; }

std::string FatbinaryEntry::contents() const {
  std::string bytes;
  if ((flags & (kLz4Flag | kZstdFlag)) == 0) {
    bytes = stored;
  } else {
    if (uncompressed_size > kLargestEntry) {
      fail(Status::kInvalidImage, "a fatbinary entry is over 1 GiB when uncompressed");
    }
    if (uncompressed_size > stored.size() * kBestRatio)
      fail(Status::kInvalidImage, "a fatbinary entry does not decompress");
    bytes.resize(uncompressed_size);
    const u64 size =
        (flags & kZstdFlag) != 0
            ? ZSTD_decompress(bytes.data(), bytes.size(), stored.data(), stored.size())
            : LZ4_decompress_safe(stored.data(), bytes.data(), static_cast<int>(stored.size()),
                                  static_cast<int>(bytes.size()));
    if (size != bytes.size()) fail(Status::kInvalidImage, "a fatbinary entry does not decompress");
  }
  if (kind == Kind::kPtx) bytes.resize(std::min(bytes.find('\0'), bytes.size()));
  return bytes;
}

Fatbinary::Fatbinary(std::string_view bytes) {
  if (!starts(bytes)) fail(Status::kInvalidImage, "this is not a fatbinary");
  const auto header = peek<ContainerHeader>(bytes);
  take_bytes(bytes, std::max<u64>(header.header_size, sizeof header));
  std::string_view rest = take_bytes(bytes, header.entries_size);
  size_ = std::max<u64>(header.header_size, sizeof header) + header.entries_size;
  while (!rest.empty()) {
    const auto entry = peek<EntryHeader>(rest);
    const std::string_view whole_header =
        take_bytes(rest, std::max<u64>(entry.header_size, sizeof entry));
    std::string_view stored = take_bytes(rest, entry.padded_size);
    // Both decoders fail on the padding.
    if (entry.compressed_size != 0) stored = take_bytes(stored, entry.compressed_size);
    entries_.push_back({FatbinaryEntry::Kind{entry.kind}, entry.architecture, entry.flags, stored,
                        entry.uncompressed_size});
    if (entries_.back().kind == FatbinaryEntry::Kind::kPtx)
      entries_.back().options = options_in(whole_header, entry.options_offset);
  }
}

bool Fatbinary::starts(std::string_view bytes) {
  return bytes.size() >= sizeof kMagic && peek<u32>(bytes) == kMagic;
}

std::string_view Fatbinary::bytes_at(const void* container) {
  const auto* start = static_cast<const char*>(container);
  const auto header = peek<ContainerHeader>({start, sizeof(ContainerHeader)});
  return {start, header.header_size + header.entries_size};
}

void Fatbinary::read_all(std::string_view bytes, std::vector<Fatbinary>& all) {
  while (starts(bytes)) {
    bytes.remove_prefix(all.emplace_back(bytes).size_);
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

bool Fatbinary::has_ptx() const {
  return std::ranges::count(entries_, FatbinaryEntry::Kind::kPtx, &FatbinaryEntry::kind) != 0;
}

std::vector<const FatbinaryEntry*> Fatbinary::by_preference(u32 architecture) const {
  std::vector<const FatbinaryEntry*> code;
  for (const FatbinaryEntry& entry : entries_) {
    if (entry.kind == FatbinaryEntry::Kind::kPtx || entry.kind == FatbinaryEntry::Kind::kCubin)
      code.push_back(&entry);
  }
  std::ranges::stable_sort(code, std::greater{}, [architecture](const FatbinaryEntry* entry) {
    const bool exact = entry->architecture == architecture;
    const bool fits =
        exact || (entry->architecture < architecture && !entry->is_architecture_specific());
    const s64 distance = std::abs(s64{entry->architecture} - architecture);
    return std::tuple(fits, -distance, entry->is_architecture_specific() == exact,
                      entry->kind == FatbinaryEntry::Kind::kPtx);
  });
  return code;
}

const FatbinaryEntry* Fatbinary::choose_cubin(u32 architecture) const {
  for (const FatbinaryEntry* entry : by_preference(architecture)) {
    // Machine code runs on later minor versions of its own major version.
    if (entry->kind == FatbinaryEntry::Kind::kCubin &&
        entry->architecture / 10 == architecture / 10 && entry->architecture <= architecture)
      return entry;
  }
  return nullptr;
}

}  // namespace warpsim::ptx
