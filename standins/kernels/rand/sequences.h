// The generators of cuRAND's host API, for the GPU and the host alike. The order of their numbers
// is that of NVIDIA's manual.
#pragma once

#include "../arguments.h"

namespace warpsim::kernels {

// Marsaglia, "Xorshift RNGs", 2003. Draw n is from subsequence n % kCount, and those lie 2^67
// apart.
struct Xorwow {
  static constexpr int kCount = 4096;
  static constexpr unsigned kWeylStep = 362437;

  unsigned shifted[5];
  unsigned weyl;

  unsigned operator()() {
    const unsigned oldest = shifted[0] ^ shifted[0] >> 2;
    for (int i = 0; i < 4; ++i) shifted[i] = shifted[i + 1];
    shifted[4] ^= shifted[4] << 4 ^ oldest ^ oldest << 1;
    return shifted[4] + (weyl += kWeylStep);
  }
};

// Salmon and others, "Parallel random numbers: as easy as 1, 2, 3", 2011. Each four numbers in turn
// are from the next of kCount subsequences.
struct Philox {
  static constexpr int kCount = 65536;

  unsigned long long key;
  unsigned long long block;  // of four words, within the subsequence
  unsigned subsequence;
  unsigned words[4] = {};
  int used = 4;

  unsigned operator()() {
    if (used == 4) {
      unsigned next[4] = {static_cast<unsigned>(block), static_cast<unsigned>(block >> 32),
                          subsequence, 0};
      for (unsigned round = 0; round < 10; ++round) {
        const unsigned long long first = 0xD2511F53ULL * next[0];
        const unsigned long long second = 0xCD9E8D57ULL * next[2];
        next[0] = static_cast<unsigned>(second >> 32) ^ next[1] ^
                  (static_cast<unsigned>(key) + round * 0x9E3779B9);
        next[2] = static_cast<unsigned>(first >> 32) ^ next[3] ^
                  (static_cast<unsigned>(key >> 32) + round * 0xBB67AE85);
        next[1] = static_cast<unsigned>(second);
        next[3] = static_cast<unsigned>(first);
      }
      for (int i = 0; i < 4; ++i) words[i] = next[i];
      ++block;
      used = 0;
    }
    return words[used++];
  }
};

enum class Distribution { kBits, kUniform, kNormal, kLogNormal };

struct RandomArguments {
  void* out;
  Index count;
  unsigned long long position;  // in draws for XORWOW, and in results for Philox
  unsigned long long seed;
  void* states;  // for each subsequence an Xorwow, or the number of Philox's next block
  double mean;
  double deviation;
};

// A draw gives two numbers of a normal distribution, and one of any other.
constexpr int results_of_draw(Distribution distribution) {
  return distribution >= Distribution::kNormal ? 2 : 1;
}

// In (0, 1], at the middle of one of as many steps as there are bits.
template <class T, class Generator>
T uniform(Generator& generator) {
  const unsigned low = generator();
  if constexpr (sizeof(T) == 4) {
    return static_cast<float>(low) * 0x1p-32F + 0x1p-33F;
  } else {
    return static_cast<double>(low ^ static_cast<unsigned long long>(generator()) << 21) * 0x1p-53 +
           0x1p-54;
  }
}

template <Distribution kDistribution, class T, class Generator>
void draw(Generator& generator, const RandomArguments& args, T* results) {
  if constexpr (kDistribution == Distribution::kBits) {
    results[0] = generator();
  } else if constexpr (kDistribution == Distribution::kUniform) {
    results[0] = uniform<T>(generator);
  } else {
    // Box and Muller, 1958.
    const T radius = sqrt(-2 * log(uniform<T>(generator)));
    const T angle = uniform<T>(generator) * static_cast<T>(6.283185307179586477);
    for (int i = 0; i < 2; ++i) {
      results[i] = radius * (i == 0 ? sin(angle) : cos(angle)) * static_cast<T>(args.deviation) +
                   static_cast<T>(args.mean);
      if (kDistribution == Distribution::kLogNormal) results[i] = exp(results[i]);
    }
  }
}

// All that falls to one of XORWOW's subsequences.
template <Distribution kDistribution, class T>
void generate_xorwow(const RandomArguments& args, Index first_draw) {
  constexpr int kResults = results_of_draw(kDistribution);
  Xorwow& kept = static_cast<Xorwow*>(args.states)[(args.position + first_draw) % Xorwow::kCount];
  Xorwow state = kept;
  for (Index i = first_draw * kResults; i < args.count; i += Xorwow::kCount * kResults)
    draw<kDistribution>(state, args, static_cast<T*>(args.out) + i);
  kept = state;
}

// All that falls to one of Philox's subsequences. Results come in fours, of which the first and the
// last may be cut short. A subsequence moves on when it has given the last of the four.
template <Distribution kDistribution, class T>
void generate_philox(const RandomArguments& args, Index first_quad) {
  const unsigned subsequence = (args.position / 4 + first_quad) % Philox::kCount;
  unsigned long long& block = static_cast<unsigned long long*>(args.states)[subsequence];
  Philox state{args.seed, block, subsequence};
  for (Index first = 4 * first_quad - static_cast<Index>(args.position % 4); first < args.count;
       first += 4 * Philox::kCount) {
    T results[4];
    for (int i = 0; i < 4; i += results_of_draw(kDistribution))
      draw<kDistribution>(state, args, results + i);
    for (int i = 0; i < 4; ++i) {
      if (first + i >= 0 && first + i < args.count)
        static_cast<T*>(args.out)[first + i] = results[i];
    }
    if (first + 4 <= args.count) block = state.block;
  }
}

}  // namespace warpsim::kernels
