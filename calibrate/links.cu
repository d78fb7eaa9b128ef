// The link to the host: copies, mapped memory and managed memory.
#include <cstring>

#include "accesses.h"

constexpr size_t kLargest = 64 * kMiB;

__global__ void read_all(const uint4* data, size_t count, uint32_t* out) {
  uint32_t sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const uint4 v = data[i];
    sum |= v.x | v.y | v.z | v.w;
  }
  if (sum == 0x12345678) *out = sum;
}

__global__ void write_all(uint4* data, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    data[i] = {1, 2, 3, 4};
}

// One thread reads a word of each piece in turn.
__global__ void walk(const volatile char* data, size_t pitch, int count) {
  for (size_t at = 0; at < pitch * count; at += pitch) at += data[at];
}

__global__ void hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) __nanosleep(1000);
}

static char* device;

void read(const char* data, size_t bytes, cudaStream_t stream = nullptr) {
  static const int blocks = 8 * sm_count();
  read_all<<<blocks, 256, 0, stream>>>(reinterpret_cast<const uint4*>(data), bytes / 16,
                                       reinterpret_cast<uint32_t*>(device));
}
void write(char* data, size_t bytes) {
  static const int blocks = 8 * sm_count();
  write_all<<<blocks, 256>>>(reinterpret_cast<uint4*>(data), bytes / 16);
}

// Between two events, which a simulator's host has too. A host that has just slept takes up to
// 50 us for a launch, so short work can be queued behind a kernel, which hides that.
template <class Work>
double microseconds_once(Work work, bool is_queued = false) {
  static cudaEvent_t start, end;
  if (start == nullptr) check(cudaEventCreate(&start)), check(cudaEventCreate(&end));
  check(cudaDeviceSynchronize());
  if (is_queued) hold<<<1, 1>>>(400000);
  check(cudaEventRecord(start));
  work();
  check(cudaEventRecord(end));
  check(cudaEventSynchronize(end));
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start, end));
  return 1000.0 * ms;
}

// The host's part in these varies more than a GPU does.
size_t readings() { return runs > 2 ? 3 * runs : runs; }

template <class Work>
void timed(const std::string& name, Work work) {
  figure(name, "us", [&] { return median([&] { return microseconds_once(work); }, readings()); });
}

std::string text_of(size_t bytes) {
  return bytes >= kMiB ? std::to_string(bytes / kMiB) + "MiB"
                       : std::to_string(bytes / kKiB) + "KiB";
}

void copies(const std::string& kind, char* host, size_t bytes) {
  const std::string name = "copy." + kind + "_" + text_of(bytes);
  timed(name + ".in", [&] { cudaMemcpy(device, host, bytes, cudaMemcpyDefault); });
  timed(name + ".out", [&] { cudaMemcpy(host, device, bytes, cudaMemcpyDefault); });
  if (kind == "pinned")
    timed(name + ".queued", [&] { cudaMemcpyAsync(device, host, bytes, cudaMemcpyDefault); });
}

void contention(char* pinned) {
  constexpr size_t kHalf = kLargest / 2;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  const auto beside_copy_in = [&](char* to, const char* from) {
    cudaMemcpyAsync(device, pinned, kHalf, cudaMemcpyDefault, streams[0]);
    cudaMemcpyAsync(to + kHalf, from + kHalf, kHalf, cudaMemcpyDefault, streams[1]);
  };
  timed("copy.both_ways_32MiB", [&] { beside_copy_in(pinned, device); });
  timed("copy.twice_in_32MiB", [&] { beside_copy_in(device, pinned); });
  timed("copy.beside_mapped_read_32MiB", [&] {
    cudaMemcpyAsync(device, pinned, kHalf, cudaMemcpyDefault, streams[0]);
    read(pinned + kHalf, kHalf, streams[1]);
  });
  timed("copy.ten_in_1MiB", [&] {
    for (int i = 0; i < 10; ++i) cudaMemcpyAsync(device, pinned, kMiB, cudaMemcpyDefault);
  });
}

void single_accesses(char* pinned) {
  latency<Step::kLoad>("mapped.latency", pinned, 16 * kMiB, 200);
  latency<Step::kLoad>("mapped.latency_reread", pinned, 4 * kKiB, 200);
  latency<Step::kAtomic>("mapped.latency_atomic", pinned, 16 * kMiB, 200);
  const Pattern words{kLargest, 1, 128, true};
  rate<Kind::kLoad>("mapped.load_4B_random", pinned, words, 1, sm_count());
  rate<Kind::kStore>("mapped.store_4B_random", pinned, words, 1, sm_count());
  rate<Kind::kLoad>("mapped.load_128B", pinned, {kLargest, 32, 128, false}, 16, sm_count());
}

void prefetch(char* data, size_t bytes, bool to_device) {
#if CUDART_VERSION >= 13000
  const cudaMemLocation place{to_device ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, 0};
  check(cudaMemPrefetchAsync(data, bytes, place, 0));
#else
  check(cudaMemPrefetchAsync(data, bytes, to_device ? 0 : cudaCpuDeviceId));
#endif
}

// Each reading has a new allocation, which `prepare` gets first.
template <class Prepare, class Work>
void managed(const std::string& name, size_t bytes, Prepare prepare, Work work,
             bool is_queued = false) {
  figure("managed." + name, "us", [&] {
    return median(
        [&] {
          char* data = nullptr;
          check(cudaMallocManaged(&data, bytes));
          prepare(data);
          const double time = microseconds_once([&] { work(data); }, is_queued);
          check(cudaFree(data));
          return time;
        },
        readings());
  });
}

void untouched(char* /*data*/) {}

void managed_memory(size_t bytes) {
  const std::string size = text_of(bytes);
  const auto on_host = [=](char* data) { std::memset(data, 0, bytes); };
  const auto prefetches = [=](char* data) { prefetch(data, bytes, true); };
  const auto on_device = [=](char* data) { on_host(data), prefetches(data); };
  const auto taken_back = [=](char* data) {
    on_device(data);
    check(cudaDeviceSynchronize());
    for (size_t at = 0; at < bytes; at += 4 * kKiB) at += static_cast<volatile char*>(data)[at];
  };
  const auto reads = [=](char* data) { read(data, bytes); };
  managed(size + ".first_read", bytes, on_host, reads);
  managed(size + ".first_write_of_new", bytes, untouched, [=](char* data) { write(data, bytes); });
  managed(size + ".read_after_host_read", bytes, taken_back, reads);
  managed(size + ".prefetch_in", bytes, on_host, prefetches);
  managed(size + ".prefetch_new", bytes, untouched, prefetches);
  managed(size + ".prefetch_out", bytes, on_device,
          [=](char* data) { prefetch(data, bytes, false); });
  managed(size + ".prefetch_and_read", bytes, on_host,
          [=](char* data) { prefetches(data), reads(data); });
  managed(size + ".read_after_prefetch", bytes, on_device, reads);
  managed(size + ".queued_read_after_prefetch", bytes, on_device, reads, true);
}

// One thread takes one fault after another, each in a block of its own.
void single_faults() {
  const auto on_host = [](char* data) { std::memset(data, 0, kLargest); };
  for (const int count : {1, 32}) {
    const std::string name = "faults_" + std::to_string(count);
    const auto walks = [=](char* data) { walk<<<1, 1>>>(data, 2 * kMiB, count); };
    managed(name, kLargest, on_host, walks);
    managed(name + "_of_new", kLargest, untouched, walks);
  }
}

void measure_all() {
  device = zeroed<char>(kLargest);
  char* pinned = nullptr;
  check(cudaMallocHost(&pinned, kLargest));
  std::memset(pinned, 0, kLargest);
  std::vector<char> pageable(kLargest);
  // The first launch of a kernel loads it.
  read(device, 0), write(device, 0), walk<<<1, 1>>>(device, 1, 1), hold<<<1, 1>>>(0);
  timed("link.nothing", [] {});
  timed("link.empty_kernel", [] { read(device, 0); });
  for (const size_t bytes : {64 * kKiB, kMiB, 4 * kMiB, 12 * kMiB, 32 * kMiB, kLargest}) {
    copies("pinned", pinned, bytes);
    copies("pageable", pageable.data(), bytes);
    timed("mapped." + text_of(bytes) + ".read", [&] { read(pinned, bytes); });
    timed("mapped." + text_of(bytes) + ".write", [&] { write(pinned, bytes); });
    if (attribute(cudaDevAttrConcurrentManagedAccess) != 0) managed_memory(bytes);
  }
  contention(pinned);
  single_accesses(pinned);
  if (attribute(cudaDevAttrConcurrentManagedAccess) != 0) single_faults();
}
