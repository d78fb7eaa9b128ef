// One source for all SIMD back ends: a lane loop is compiled once for each instruction set.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "exec/lanes.h"

namespace warpsim::exec {

struct Context;
struct MicroOp;

// Does a micro-op for the lanes of a mask, which is never empty.
using Handler = void (*)(Context&, const MicroOp&, LaneMask);

enum class Simd : u8 { kPortable, kAvx2, kAvx512 };
using Handlers = std::array<Handler, 3>;  // by Simd

std::string_view name_of(Simd simd);
// What this processor can run, the best last.
std::vector<Simd> available_simd();
// The best for an empty name. Throws if the processor lacks the one named.
Simd choose_simd(std::string_view name);

// GCC may leave the upper halves of the vector registers in use after a handler. Until they are
// cleared, a program's own SSE code runs several times slower.
void clear_upper_halves();

// Targets are set for each function, not each file, so no shared inline function can end up with
// instructions that the processor lacks. `flatten` pulls the whole lane loop into the target.
template <auto kBody>
struct Backends;

template <class Result, class... Arguments, Result (*kBody)(Arguments...)>
struct Backends<kBody> {
  [[gnu::flatten, gnu::noinline]] static Result portable(Arguments... arguments) {
    return kBody(arguments...);
  }
#ifdef __x86_64__
  [[gnu::flatten, gnu::noinline, gnu::target("avx2,fma,bmi,bmi2")]] static Result avx2(
      Arguments... arguments) {
    return kBody(arguments...);
  }
  [[gnu::flatten, gnu::noinline,
    gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi,bmi2")]] static Result
  avx512(Arguments... arguments) {
    return kBody(arguments...);
  }
  static constexpr std::array kAll{portable, avx2, avx512};
  static constexpr std::array kWithoutAvx512{portable, avx2, avx2};
#else
  static constexpr std::array kAll{portable, portable, portable};
  static constexpr std::array kWithoutAvx512 = kAll;
#endif
};

// By Simd.
template <auto kBody>
constexpr auto vectorised() {
  return Backends<kBody>::kAll;
}

template <auto kBody, class... Arguments>
auto run_vectorised(Simd simd, Arguments&&... arguments) {
  return vectorised<kBody>()[static_cast<std::size_t>(simd)](arguments...);
}

// For what is rare, or gains nothing from vectors.
constexpr Handlers scalar(Handler body) { return {body, body, body}; }

}  // namespace warpsim::exec
