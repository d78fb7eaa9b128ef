// Preloaded into a workload, it prints the most that the workload itself had allocated at a time:
// with `new` from its own code, and with cudaMalloc. What the simulator allocates is left out.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

namespace {

thread_local bool is_inside = false;  // this meter
std::size_t held = 0;
std::size_t peak = 0;

std::map<void*, std::size_t>& sizes() {
  static auto* const all = new std::map<void*, std::size_t>;
  return *all;
}

void note(void* pointer, std::size_t bytes) {
  is_inside = true;
  sizes()[pointer] = bytes;
  peak = std::max(peak, held += bytes);
  is_inside = false;
}

void forget(void* pointer) {
  if (is_inside || held == 0) return;
  is_inside = true;
  if (const auto entry = sizes().extract(pointer)) held -= entry.mapped();
  is_inside = false;
}

bool is_in_program(void* code) {
  Dl_info info;
  void* object = nullptr;
  return dladdr1(code, &info, &object, RTLD_DL_LINKMAP) != 0 &&
         static_cast<link_map*>(object)->l_prev == nullptr;
}

[[gnu::destructor]] void print_peak() {
  if (peak != 0) std::fprintf(stderr, "allocated %zu\n", peak);
}

}  // namespace

void* operator new(std::size_t bytes) {
  constexpr std::size_t kSmallestCounted = 4096;
  void* pointer = std::malloc(bytes);
  if (pointer == nullptr) std::abort();
  if (bytes >= kSmallestCounted && is_in_program(__builtin_return_address(0))) note(pointer, bytes);
  return pointer;
}

// Inlined, its `free` would look to GCC like a mismatch for `new`.
[[gnu::noinline]] void operator delete(void* pointer) noexcept {
  forget(pointer);
  std::free(pointer);
}

void operator delete(void* pointer, std::size_t /*bytes*/) noexcept { operator delete(pointer); }

extern "C" int cudaMalloc(void** pointer, std::size_t bytes) {
  const int status =
      reinterpret_cast<decltype(&cudaMalloc)>(dlsym(RTLD_NEXT, "cudaMalloc"))(pointer, bytes);
  if (status == 0) note(*pointer, bytes);
  return status;
}

extern "C" int cudaFree(void* pointer) {
  forget(pointer);
  return reinterpret_cast<decltype(&cudaFree)>(dlsym(RTLD_NEXT, "cudaFree"))(pointer);
}
