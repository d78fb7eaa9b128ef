#include "rand/xorwow_states.h"

#include <array>

namespace warpsim::standins {
namespace {

using kernels::Xorwow;

constexpr int kBits = 160;

// The shifts are linear over GF(2), so any number of steps is a matrix. Its rows are what becomes
// of each bit.
struct Jump {
  std::array<Xorwow, kBits> rows{};

  static Jump one_step() {
    Jump jump;
    for (int bit = 0; bit < kBits; ++bit) {
      jump.rows[bit].shifted[bit / 32] = 1U << bit % 32;
      jump.rows[bit]();
    }
    return jump;
  }

  [[nodiscard]] Xorwow operator()(const Xorwow& from) const {
    Xorwow to{{}, from.weyl};
    for (int bit = 0; bit < kBits; ++bit) {
      const unsigned mask = -(from.shifted[bit / 32] >> bit % 32 & 1);
      for (int word = 0; word < 5; ++word) to.shifted[word] ^= rows[bit].shifted[word] & mask;
    }
    return to;
  }

  [[nodiscard]] Jump doubled() const {
    Jump twice;
    for (int bit = 0; bit < kBits; ++bit) twice.rows[bit] = (*this)(rows[bit]);
    return twice;
  }
};

// As curand_init mixes a seed into Marsaglia's starting values.
Xorwow seeded(std::uint64_t seed) {
  const unsigned low = 1099087573U * (static_cast<unsigned>(seed) ^ 0xAAD26B49);
  const unsigned high = 2591861531U * (static_cast<unsigned>(seed >> 32) ^ 0xF7DCEFDD);
  return {{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
          6615241 + high + low};
}

}  // namespace

std::vector<Xorwow> xorwow_states(std::uint64_t seed, std::uint64_t offset) {
  const std::uint64_t rounds = offset / Xorwow::kCount;
  Xorwow state = seeded(seed);
  state.weyl += static_cast<unsigned>(rounds) * Xorwow::kWeylStep;
  Jump jump = Jump::one_step();
  for (int bit = 0; bit < 67; ++bit, jump = jump.doubled()) {
    if (bit < 64 && (rounds >> bit & 1) != 0) state = jump(state);
  }
  std::vector<Xorwow> states;
  for (unsigned i = 0; i < Xorwow::kCount; ++i, state = jump(state)) {
    states.push_back(state);
    if (i < offset % Xorwow::kCount) states.back()();
  }
  return states;
}

}  // namespace warpsim::standins
