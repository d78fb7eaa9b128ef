#include "exec/simd.h"

#include "base/error.h"
#include "base/text.h"

namespace warpsim::exec {

std::string_view name_of(Simd simd) {
  static constexpr std::string_view kNames[] = {"portable", "avx2", "avx512"};
  return kNames[static_cast<std::size_t>(simd)];
}

std::vector<Simd> available_simd() {
  std::vector<Simd> available{Simd::kPortable};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    available.push_back(Simd::kAvx2);
  }
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    available.push_back(Simd::kAvx512);
  }
#endif
  return available;
}

void clear_upper_halves() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
}

Simd choose_simd(std::string_view name) {
  const std::vector<Simd> available = available_simd();
  if (name.empty()) return available.back();
  std::vector<std::string> names;
  for (const Simd simd : available) {
    if (name_of(simd) == name) return simd;
    names.emplace_back(name_of(simd));
  }
  fail(Status::kBadSetting, "WARPSIM_SIMD must be one of {} on this processor, not '{}'",
       joined(names, ", "), name);
}

}  // namespace warpsim::exec
