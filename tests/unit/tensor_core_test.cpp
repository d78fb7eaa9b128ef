// The tensor core's vector arithmetic, against its definition for one element.
#include "isa/tensor/tensor_core.h"

#include <gtest/gtest.h>

#include <random>

namespace warpsim::test {
namespace {

using isa::tensor::Factors;
using isa::tensor::Sums;

// Floating-point numbers whose exponents lie in a range that is chosen at random, and often reaches
// the subnormals or the infinities. Some are zero.
class Numbers {
 public:
  Numbers(isa::Format format, std::mt19937& random)
      : format_(format),
        random_(random),
        lowest_(random() % (1 << format.exponent_bits)),
        exponents_(1 << random() % 5),
        zeros_in_eight_(random() % 2 * (random() % 9)) {}

  u32 next() {
    if (random_() % 8 < zeros_in_eight_) return random_() & format_.sign();
    const u32 exponent = (lowest_ + random_() % exponents_) << format_.fraction_bits;
    return (random_() & (format_.sign() | (format_.nan() ^ format_.infinity()))) |
           (exponent & format_.infinity());
  }

 private:
  isa::Format format_;
  std::mt19937& random_;
  u32 lowest_;
  u32 exponents_;
  u32 zeros_in_eight_;
};

template <bool kIsBrain, bool kSumsHalves>
void expect_agreement() {
  std::mt19937 random(1);
  for (int turn = 0; turn < 1000; ++turn) {
    Factors sides[2][2];
    for (auto& side : sides) {
      Numbers numbers(kIsBrain ? isa::kBrain : isa::kHalf, random);
      for (Factors& factors : side) {
        exec::Lanes<u32> words;
        for (u32& word : words) word = numbers.next() | numbers.next() << 16;
        factors.decode_pairs<kIsBrain, 4>(words.data());
      }
    }
    Numbers numbers(kSumsHalves ? isa::kHalf : isa::kSingle, random);
    Sums addends;
    for (auto& some : addends) {
      for (f32& addend : some)
        addend = kSumsHalves ? half_to_float(numbers.next()) : std::bit_cast<f32>(numbers.next());
    }
    Sums quick;
    Sums exact;
    isa::tensor::Core<4>::accumulate<kSumsHalves>(sides[0], sides[1], 2, addends[0].data(),
                                                  addends[1].data(), quick);
    isa::tensor::accumulate_each(sides[0], sides[1], 2, addends[0].data(), addends[1].data(),
                                 kSumsHalves, exact);
    const auto bits_of = [](f32 sum) {
      return kSumsHalves ? float_to_half(sum) : std::bit_cast<u32>(sum);
    };
    for (u32 i = 0; i < 2 * exec::kWarpSize; ++i)
      ASSERT_EQ(bits_of(quick[i % 2][i / 2]), bits_of(exact[i % 2][i / 2])) << turn << ", " << i;
  }
}

TEST(TensorArithmetic, OnHalves) { expect_agreement<false, false>(); }
TEST(TensorArithmetic, OnHalvesWithHalfSums) { expect_agreement<false, true>(); }
TEST(TensorArithmetic, OnBrainFloats) { expect_agreement<true, false>(); }

}  // namespace
}  // namespace warpsim::test
