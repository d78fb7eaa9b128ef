#include "isa/texture/texel_reader.h"

#include <cstring>

#include "exec/access.h"
#include "isa/texture/filtering.h"

namespace warpsim::isa {
namespace {

// Whether all texels are aligned, and in a few mapped pages that lie together.
bool is_plainly_mapped(const Context& context, std::span<const Tap> taps, u32 bytes) {
  exec::Bounds bounds;
  for (const Tap& tap : taps) {
    if (tap.inside != 0) bounds = bounds.with(exec::Bounds::of(tap.addresses, tap.inside));
  }
  return (bounds.bits & (bytes - 1)) == 0 && bounds.lowest <= bounds.highest &&
         context.pages->look_up_span(bounds.lowest, bounds.highest).is_in_whole_page;
}

[[gnu::noinline]] void check_each(const Context& context, const MicroOp& op,
                                  std::span<const Tap> taps, u32 bytes) {
  for (const Tap& tap : taps) {
    for (const u32 lane : SetBits(tap.inside)) {
      const u64 address = tap.addresses[lane];
      if (context.pages->translate(address, bytes) != 0 && (address & (bytes - 1)) == 0) continue;
      context.fault(Status::kIllegalAddress, op, lane,
                    fmt::format("fetch of a texel at unmapped address {:#x}", address));
    }
  }
}

// Lane by lane, but for those that read the same sector as the lane before.
void record(Context& context, std::span<const Tap> taps, u32 bytes) {
  std::array<LaneMask, kMostTaps> moving{};
  LaneMask any = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (taps[i].lanes == 0) continue;
    const Lanes<u64>& addresses = taps[i].addresses;
    LaneMask staying = 0;
    for (u32 lane = 1; lane < kWarpSize; ++lane)
      staying |= (addresses[lane] ^ addresses[lane - 1]) < exec::kSectorBytes ? kLaneBit[lane] : 0;
    any |= moving[i] = taps[i].inside & ~(staying & taps[i].inside << 1);
  }
  for (const u32 lane : SetBits(any)) {
    for (std::size_t i = 0; i < taps.size(); ++i) {
      if ((moving[i] & kLaneBit[lane]) == 0) continue;
      const u64 address = taps[i].addresses[lane];
      context.addresses->texel(*context.trace, address, context.pages->translate(address, bytes));
    }
  }
  exec::pause_if_trace_is_full(context);
}

template <class Word>
void load_word(Tap& tap, u32 index) {
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    Word word;
    std::memcpy(&word, exec::host_pointer(tap.addresses[lane]) + index * sizeof word, sizeof word);
    tap.words[index][lane] = word;
  }
}

void read(Context& context, const MicroOp& op, const Sampling& sampling, std::span<Tap> taps) {
  const u32 bytes = sampling.texture.image.format.bytes();
  if (!is_plainly_mapped(context, taps, bytes)) check_each(context, op, taps, bytes);
  if (context.trace != nullptr) record(context, taps, bytes);

  // The lanes that take no part read the border too.
  std::array<std::byte, sizeof(Texel)> border{};
  if (std::ranges::any_of(taps, [](const Tap& tap) { return tap.inside != tap.lanes; }))
    encode_border(sampling.texture, sampling.sampler.border, border.data());
  const u64 of_border = exec::address_of(border.data());
  for (Tap& tap : taps) {
    if (tap.lanes == 0) continue;
    if (context.grid->survey != nullptr && tap.inside != 0)
      exec::survey_lanes(context, tap.addresses, tap.inside, bytes, false);
    if (tap.inside != kAllLanes) {
      for (u32 lane = 0; lane < kWarpSize; ++lane)
        tap.addresses[lane] ^=
            (tap.addresses[lane] ^ of_border) & ~exec::ones_if_in<u64>(tap.inside, lane);
    }
    if (bytes == 1) load_word<u8>(tap, 0);
    if (bytes == 2) load_word<u16>(tap, 0);
    for (u32 index = 0; index < bytes / 4; ++index) load_word<u32>(tap, index);
  }
}

}  // namespace

void read_taps(Context& context, const MicroOp& op, const Sampling& sampling, std::span<Tap> taps) {
  exec::run_vectorised<read>(context.grid->kernel().simd, context, op, sampling, taps);
}

}  // namespace warpsim::isa
