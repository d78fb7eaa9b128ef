// Addresses, vectors, and the order between kernels.
#pragma once

#include "numbers.cuh"

extern __shared__ __align__(1024) u8 shared_memory[];

constexpr int least(int a, int b) { return a < b ? a : b; }
constexpr int most(int a, int b) { return a > b ? a : b; }

template <class T, int kCount>
struct alignas(least(16, sizeof(T) * kCount)) Vector {
  T values[kCount];

  T& operator[](int i) { return values[i]; }
  const T& operator[](int i) const { return values[i]; }
};

// Narrow elements move as whole words, or the compiler would move each by itself.
template <class Whole>
void move(void* to, const void* from) {
  if constexpr (sizeof(Whole) % 4 == 0) {
    using Words = Vector<u32, sizeof(Whole) / 4>;
    *static_cast<Words*>(to) = *static_cast<const Words*>(from);
  } else {
    *static_cast<Whole*>(to) = *static_cast<const Whole*>(from);
  }
}

template <int kCount, class T>
Vector<T, kCount> load(const T* from) {
  Vector<T, kCount> vector;
  move<Vector<T, kCount>>(&vector, from);
  return vector;
}

template <int kCount, class T>
void store(T* to, const Vector<T, kCount>& vector) {
  move<Vector<T, kCount>>(to, &vector);
}

// Returns the remainder, and leaves the quotient.
inline int divide(int& number, const Divisor& divisor) {
  const int whole = number;
  number = (__umulhi(whole, divisor.multiplier) + whole) >> divisor.shift;
  return whole - number * divisor.value;
}

template <int kCount, int kTensors>
Index offset_of(int index, const Axes<kTensors>& axes, int tensor = 0) {
  Index offset = 0;
#pragma unroll
  for (int axis = 0; axis < kCount; ++axis) {
    offset += (axis + 1 < kCount ? divide(index, axes.extents[axis]) : index) *
              axes.strides[tensor][axis];
  }
  return offset;
}

template <class T>
T* matrix_of(const View& view, int batch) {
  char* first = view.is_indirect
                    ? static_cast<char* const*>(view.data)[batch] + view.offset * sizeof(T)
                    : static_cast<char*>(view.data) + batch * view.batch_stride * sizeof(T);
  __builtin_assume(__isGlobal(first));
  return reinterpret_cast<T*>(first);
}

inline u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// From Hopper on a kernel may start before the one ahead of it has ended. Each must call this
// before it touches global memory.
inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The host defines NAME, kThreads and the constants and types that each kernel's file lists.
#define KERNEL(...)                                                    \
  extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm) \
      NAME(const __grid_constant__ __VA_ARGS__)
