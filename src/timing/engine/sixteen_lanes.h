// Comparisons of sixteen aligned words at once, such as the tags of a set. Each returns a bit for
// each word. A compiler does not find these by itself.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/types.h"

namespace warpsim::timing {

#ifdef __SSE2__
template <class Compare>
u32 bits_of_sixteen(const void* words, Compare compare) {
  const auto* quarters = static_cast<const __m128i*>(words);
  return _mm_movemask_epi8(
      _mm_packs_epi16(_mm_packs_epi32(compare(quarters[0]), compare(quarters[1])),
                      _mm_packs_epi32(compare(quarters[2]), compare(quarters[3]))));
}

inline u32 equal_lanes(const u32* words, u32 value) {
  const __m128i values = _mm_set1_epi32(static_cast<s32>(value));
  return bits_of_sixteen(words, [values](__m128i some) { return _mm_cmpeq_epi32(values, some); });
}

inline u32 lanes_below(const s32* words, s32 limit) {
  const __m128i limits = _mm_set1_epi32(limit);
  return bits_of_sixteen(words, [limits](__m128i some) { return _mm_cmpgt_epi32(limits, some); });
}
#else
template <class Holds>
u32 bits_of_sixteen(Holds holds) {
  u32 bits = 0;
  for (u32 lane = 0; lane < 16; ++lane) bits |= holds(lane) ? 1U << lane : 0;
  return bits;
}

inline u32 equal_lanes(const u32* words, u32 value) {
  return bits_of_sixteen([=](u32 lane) { return words[lane] == value; });
}

inline u32 lanes_below(const s32* words, s32 limit) {
  return bits_of_sixteen([=](u32 lane) { return words[lane] < limit; });
}
#endif

}  // namespace warpsim::timing
