// Scenes for power and clocks: power SCENE. Without one, it asks NVML as a real H100 was asked.
#include <dlfcn.h>

#include <functional>
#include <map>

#include "../support.h"

constexpr int kThreads = 132 * 256;

__global__ void multiply_add(const float* in, float* out, int turns) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  float x[4];
  for (int i = 0; i < 4; ++i) x[i] = in[thread * 4 + i];
  for (int turn = 0; turn < turns; ++turn) {
    for (int i = 0; i < 4; ++i) x[i] = fmaf(x[i], x[(i + 1) % 4], in[(thread + turn) % 64]);
  }
  out[thread] = x[0] + x[1] + x[2] + x[3];
}

// With kReadsClock it stores the megahertz that its first warp has seen.
template <bool kIsDouble, bool kReadsClock = true>
__global__ void products(const uint32_t* in, float* out, int turns) {
  const uint32_t* own = in + threadIdx.x * 8;
  const uint32_t a = own[0] & 0xB7FFB7FF, b = own[1] & 0xB7FFB7FF;
  float sums[4][4] = {};
  double wide[2] = {};
  uint64_t start = 0, end = 1;
  if (kReadsClock) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  const long long first = kReadsClock ? clock64() : 0;
  for (int turn = 0; turn < turns; ++turn) {
    for (float(&d)[4] : sums) {
      if (kIsDouble) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
                     : "+d"(wide[0]), "+d"(wide[1])
                     : "d"(1.0 * a));
      } else {
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
            "{%4,%4,%4,%4}, {%5,%5}, {%0,%1,%2,%3};"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "r"(a), "r"(b));
      }
    }
  }
  const long long last = kReadsClock ? clock64() : 0;
  if (kReadsClock) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(end));
  float all = wide[0];
  for (float(&d)[4] : sums) all += d[0];
  if (blockIdx.x + threadIdx.x == 0)
    out[0] = 1000.0f * (last - first) / (end - start), out[1] = all;
}

// Each load waits for the one before, and goes to DRAM.
__global__ void chase(const volatile int* data, int count) {
  for (int i = 0, at = 0; i < count; ++i) at += data[at] + 33 * 1024;
}

// Floats between -0.5 and 0.5, or zeros.
float* inputs(bool is_random, size_t count = 4 * kThreads) {
  std::vector<float> values(count);
  Random random;
  for (float& value : values)
    value = is_random ? random.next() % (1 << 24) / 16777216.0f - 0.5f : 0;
  float* data = nullptr;
  CHECK(cudaMalloc(&data, count * sizeof(float)));
  CHECK(cudaMemcpy(data, values.data(), count * sizeof(float), cudaMemcpyDefault));
  return data;
}

template <class Launch>
double microseconds_of(Launch launch) {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaEventRecord(start));
  launch();
  CHECK(cudaEventRecord(end));
  finish();
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, end));
  return 1000.0 * ms;
}

// Prints the clock within the kernel, and the microseconds between events around it.
template <bool kIsDouble>
void time_products(int blocks, bool is_random) {
  const auto* in = reinterpret_cast<uint32_t*>(inputs(is_random));
  float* const out = inputs(false);
  const auto launch = [=] { products<kIsDouble><<<blocks, 256>>>(in, out, 300); };
  const double once = microseconds_of(launch);
  float megahertz = 0;
  CHECK(cudaMemcpy(&megahertz, out, sizeof megahertz, cudaMemcpyDefault));
  std::printf("%.0f %.2f\n", megahertz, once);
}

template <class... Arguments>
int nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

void* nvml_device() {
  void* device = nullptr;
  nvml("nvmlInit_v2");
  nvml("nvmlDeviceGetHandleByIndex_v2", 0, &device);
  return device;
}

// Prints the status, and then the millijoules and the microseconds around a kernel, and the watts.
void meter() {
  void* const device = nvml_device();
  float *in = inputs(true), *out = inputs(false);
  unsigned long long before = 0, after = 0;
  unsigned milliwatts = 0;
  const int status = nvml("nvmlDeviceGetTotalEnergyConsumption", device, &before);
  const double time = microseconds_of([=] { multiply_add<<<132, 256>>>(in, out, 2000); });
  nvml("nvmlDeviceGetTotalEnergyConsumption", device, &after);
  nvml("nvmlDeviceGetPowerUsage", device, &milliwatts);
  std::printf("%d %llu %.2f %u\n", status, after - before, time, milliwatts / 1000);
  // A loop that waits for the counter must end.
  for (before = after; status == 0 && after == before;)
    nvml("nvmlDeviceGetTotalEnergyConsumption", device, &after);
}

void limits() {
  struct Field {
    unsigned id, scope;
    long long time, latency;
    int type, status;
    unsigned long long value;
  };
  void* const device = nvml_device();
  for (const char* name :
       {"nvmlDeviceGetEnforcedPowerLimit", "nvmlDeviceGetPowerManagementLimit",
        "nvmlDeviceGetPowerManagementDefaultLimit", "nvmlDeviceGetPowerManagementMode"}) {
    unsigned value = 0;
    const int status = nvml(name, device, &value);
    std::printf("%s: %d, %u; %d\n", name, status, value, nvml(name, device, nullptr));
  }
  for (const char* name : {"nvmlDeviceGetPowerUsage", "nvmlDeviceGetTotalEnergyConsumption"})
    std::printf("%s: %d\n", name, nvml(name, device, nullptr));
  Field fields[] = {{83}, {185}, {186}, {188}, {189}, {190}};
  std::printf("fields: %d, %d\n", nvml("nvmlDeviceGetFieldValues", device, 6, fields),
              nvml("nvmlDeviceGetFieldValues", device, 1, nullptr));
  for (const Field& field : fields) {
    std::printf("field %u: type %d", field.id, field.type);
    if (field.id > 186) std::printf(", %d, %u", field.status, static_cast<unsigned>(field.value));
    std::puts("");
  }
}

const std::map<std::string, std::function<void()>> kScenes{
    {"zeros_then_random",
     [] {
       float* const out = inputs(false);
       for (const bool is_random : {false, true})
         multiply_add<<<132, 256>>>(inputs(is_random), out, 200);
     }},
    {"two_streams",
     [] {
       float *in = inputs(true), *out = inputs(false);
       cudaStream_t streams[2];
       for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
       multiply_add<<<66, 256, 0, streams[0]>>>(in, out, 2000);
       multiply_add<<<66, 256, 0, streams[1]>>>(in, out + kThreads, 500);
     }},
    {"one_block_of_products", [] { time_products<false>(1, false); }},
    {"double_products", [] { time_products<true>(1, false); }},
    {"products_everywhere", [] { time_products<false>(132, true); }},
    {"repeated_products",
     [] {
       const auto* in = reinterpret_cast<uint32_t*>(inputs(true));
       float* const out = inputs(false);
       for (int i = 0; i < 12; ++i) products<false, false><<<16, 256>>>(in, out, 200);
     }},
    {"chase",
     [] {
       const auto* data = reinterpret_cast<int*>(inputs(false, 33 * 1024 * 200));
       chase<<<1, 1>>>(data, 200);
     }},
    {"meter", meter},
    {"limits", limits}};

int main(int argc, char** argv) {
  kScenes.at(argc > 1 ? argv[1] : "limits")();
  finish();
}
