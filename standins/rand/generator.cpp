// cuRAND's host API, for XORWOW and Philox.
#include <curand.h>

#include <cmath>
#include <span>
#include <utility>

#include "common/queue.h"
#include "rand/xorwow_states.h"

using namespace warpsim::standins;
using warpsim::kernels::Distribution;
using warpsim::kernels::Philox;
using warpsim::kernels::RandomArguments;
using warpsim::kernels::Xorwow;

struct curandGenerator_st {  // NOLINT(readability-identifier-naming)
  bool is_philox;
  bool is_on_host;
  CUstream stream = nullptr;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;  // the position at the last start
  std::uint64_t position = 0;
  bool has_started = false;  // since the seed or the offset was set
  std::vector<Xorwow> xorwow_states{};
  std::vector<unsigned long long> philox_blocks{};
  CUdeviceptr device_states = 0;

  std::span<std::byte> host_states() {
    return is_philox ? std::as_writable_bytes(std::span(philox_blocks))
                     : std::as_writable_bytes(std::span(xorwow_states));
  }

  ~curandGenerator_st() {
    if (device_states != 0) cuMemFree(device_states);
  }
};

namespace {

using Generator = curandGenerator_st;

constexpr Library kLibrary{
    "curand",
    {CURAND_STATUS_TYPE_ERROR, CURAND_STATUS_INITIALIZATION_FAILED, CURAND_STATUS_ALLOCATION_FAILED,
     CURAND_STATUS_LAUNCH_FAILURE, CURAND_STATUS_INTERNAL_ERROR}};

template <class Body>
curandStatus_t call(curandGenerator_t generator, Body body) {
  return guarded<curandStatus_t>(kLibrary, [&] {
    require(generator != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    body(*generator);
  });
}

curandStatus_t create(curandGenerator_t* generator, curandRngType_t type, bool is_on_host) {
  return guarded<curandStatus_t>(kLibrary, [=] {
    const bool is_philox = type == CURAND_RNG_PSEUDO_PHILOX4_32_10;
    require_support(
        is_philox || type == CURAND_RNG_PSEUDO_DEFAULT || type == CURAND_RNG_PSEUDO_XORWOW,
        "the curandRngType_t {}, like all but XORWOW and Philox,", static_cast<int>(type));
    require(generator != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    if (!is_on_host) Gpu::current();
    *generator = new Generator{is_philox, is_on_host};
  });
}

void start(Generator& generator) {
  if (generator.has_started) return;

  if (generator.is_philox) {
    const std::uint64_t quads = generator.position / 4;
    generator.philox_blocks.assign(Philox::kCount, quads / Philox::kCount);
    std::fill_n(generator.philox_blocks.begin(), quads % Philox::kCount,
                quads / Philox::kCount + 1);
  } else {
    generator.xorwow_states = xorwow_states(generator.seed, generator.position);
  }
  if (!generator.is_on_host) {
    const std::span states = generator.host_states();
    Gpu::current();
    if (generator.device_states == 0) check(cuMemAlloc(&generator.device_states, states.size()));
    check(
        cuMemcpyHtoDAsync(generator.device_states, states.data(), states.size(), generator.stream));
  }
  generator.has_started = true;
}

template <Distribution kDistribution, class T>
curandStatus_t generate(curandGenerator_t handle, T* out, size_t count, double mean = 0,
                        double deviation = 1) {
  return call(handle, [=](Generator& generator) {
    constexpr int kResults = results_of_draw(kDistribution);
    require(generator.is_philox || count % kResults == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    start(generator);
    void* states = generator.is_on_host ? generator.host_states().data()
                                        : moved(nullptr, generator.device_states);
    const RandomArguments arguments{
        out,      static_cast<Index>(count), generator.position, generator.seed, states, mean,
        deviation};
    const Index threads =
        generator.is_philox
            ? std::min<Index>(divide_up(count + generator.position % 4, 4), Philox::kCount)
            : Xorwow::kCount;
    if (generator.is_on_host) {
      for (Index i = 0; i < threads; ++i)
        (generator.is_philox ? warpsim::kernels::generate_philox<kDistribution, T>
                             : warpsim::kernels::generate_xorwow<kDistribution, T>)(arguments, i);
    } else if (count != 0) {
      constexpr const char* kNames[] = {"bits", "uniform", "normal", "log_normal"};
      const Type type = std::is_integral_v<T> ? CUDA_R_32I
                        : sizeof(T) == 4      ? CUDA_R_32F
                                              : CUDA_R_64F;
      Kernel kernel(fmt::format("{}_{}_{}", generator.is_philox ? "philox" : "xorwow",
                                kNames[static_cast<int>(kDistribution)], name_of(type)),
                    "rand/generate.cuh", generator.is_philox ? 256 : 64);
      kernel.type("Result", type)
          .constant("kDistribution", static_cast<int>(kDistribution))
          .constant("kIsPhilox", generator.is_philox);
      Queue(kLibrary, generator.stream)
          .launch(kernel, divide_up(threads, kernel.threads), arguments);
    }
    generator.position += generator.is_philox ? count : count / kResults;
  });
}

// A generator goes on from where it is, even with a new seed. NVIDIA's Philox counts only one for
// each four numbers that it has given, and so does this.
void restart(Generator& generator) {
  const std::uint64_t counted = generator.offset + generator.position / 4 - generator.offset / 4;
  if (generator.is_philox && counted != 0) generator.position = counted;
  generator.offset = generator.position;
  generator.has_started = false;
}

}  // namespace

extern "C" {

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, false);
}
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t handle) {
  return call(handle, [](Generator& generator) { delete &generator; });
}

curandStatus_t curandSetStream(curandGenerator_t handle, cudaStream_t stream) {
  return call(handle, [=](Generator& generator) { generator.stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t handle,
                                                  unsigned long long seed) {
  return call(handle, [=](Generator& generator) {
    if (std::exchange(generator.seed, seed) != seed) restart(generator);
  });
}
curandStatus_t curandSetGeneratorOffset(curandGenerator_t handle, unsigned long long offset) {
  return call(handle, [=](Generator& generator) {
    generator.offset = generator.position = offset;
    generator.has_started = false;
  });
}

// The best and the dynamic ordering promise no particular order.
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t handle, curandOrdering_t ordering) {
  return call(handle, [=](Generator& generator) {
    const bool is_seeded = ordering == CURAND_ORDERING_PSEUDO_SEEDED;
    require(ordering >= CURAND_ORDERING_PSEUDO_BEST && ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC &&
                !(is_seeded && generator.is_philox),
            CURAND_STATUS_OUT_OF_RANGE);
    require_support(!is_seeded, "CURAND_ORDERING_PSEUDO_SEEDED");
    restart(generator);
  });
}

// These two are for quasirandom generators alone.
curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t handle,
                                                       unsigned /*dimensions*/) {
  return handle == nullptr ? CURAND_STATUS_NOT_INITIALIZED : CURAND_STATUS_TYPE_ERROR;
}
curandStatus_t curandGenerateLongLong(curandGenerator_t handle, unsigned long long* /*out*/,
                                      size_t /*count*/) {
  return curandSetQuasiRandomGeneratorDimensions(handle, 0);
}

curandStatus_t curandGenerateSeeds(curandGenerator_t handle) {
  return call(handle, [](Generator& generator) {
    restart(generator);
    start(generator);
  });
}

curandStatus_t curandGenerate(curandGenerator_t handle, unsigned* out, size_t count) {
  return generate<Distribution::kBits>(handle, out, count);
}
curandStatus_t curandGenerateUniform(curandGenerator_t handle, float* out, size_t count) {
  return generate<Distribution::kUniform>(handle, out, count);
}
curandStatus_t curandGenerateUniformDouble(curandGenerator_t handle, double* out, size_t count) {
  return generate<Distribution::kUniform>(handle, out, count);
}
curandStatus_t curandGenerateNormal(curandGenerator_t handle, float* out, size_t count, float mean,
                                    float deviation) {
  return generate<Distribution::kNormal>(handle, out, count, mean, deviation);
}
curandStatus_t curandGenerateNormalDouble(curandGenerator_t handle, double* out, size_t count,
                                          double mean, double deviation) {
  return generate<Distribution::kNormal>(handle, out, count, mean, deviation);
}
curandStatus_t curandGenerateLogNormal(curandGenerator_t handle, float* out, size_t count,
                                       float mean, float deviation) {
  return generate<Distribution::kLogNormal>(handle, out, count, mean, deviation);
}
curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t handle, double* out, size_t count,
                                             double mean, double deviation) {
  return generate<Distribution::kLogNormal>(handle, out, count, mean, deviation);
}

// Its manual does not say how NVIDIA's library draws these, so ours could not give the same.
curandStatus_t curandGeneratePoisson(curandGenerator_t handle, unsigned* /*out*/, size_t /*count*/,
                                     double mean) {
  return call(handle, [=](Generator& /*generator*/) {
    require(mean > 0, CURAND_STATUS_OUT_OF_RANGE);
    require_support(false, "curandGeneratePoisson");
  });
}

curandStatus_t curandGetVersion(int* version) {
  if (version != nullptr) *version = CURAND_VERSION;
  return version != nullptr ? CURAND_STATUS_SUCCESS : CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curandGetProperty(libraryPropertyType type, int* value) {
  return guarded<curandStatus_t>(kLibrary, [=] {
    require(value != nullptr && static_cast<unsigned>(type) <= PATCH_LEVEL,
            CURAND_STATUS_OUT_OF_RANGE);
    *value = std::array{CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH}[type];
  });
}

}  // extern "C"
