// One step's share of an operand in shared memory, and its way there: by cp.async where the GPU has
// it and the vectors are of at least four bytes, and else through registers.
#pragma once

#include "gemm/operands.cuh"

// Zeros if the vector does not exist.
template <int kBytes>
void start_copy(void* to, const void* from, bool exists) {
  const u32 bytes = exists ? kBytes : 0;
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(bytes), "n"(kBytes)
                 : "memory");
  }
}

inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int kPending>
void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

// kLines counts rows of A or columns of B.
template <class T, int kLines, bool kKMajor, int kCopied>
struct OperandTile {
  using Element = T;
  static constexpr bool kIsKMajor = kKMajor;
  static constexpr int kInner = kKMajor ? kDepth : kLines;
  static constexpr int kOuter = kKMajor ? kLines : kDepth;
  static constexpr int kPerLine = kInner / kCopied;
  static constexpr int kTurns = (kOuter * kPerLine + kThreads - 1) / kThreads;
  static constexpr bool kIsAsynchronous = __CUDA_ARCH__ >= 800 && kCopied * sizeof(T) >= 4;

  // What a thread holds between start() and finish().
  struct InFlight {
    Vector<T, kCopied> vectors[kTurns];
  };

  alignas(16) T elements[kOuter][kInner + padding_of(sizeof(T), kKMajor)];

  const T* at(int line, int k) const { return kKMajor ? &elements[line][k] : &elements[k][line]; }

  template <class Operand>
  void start(const Operand& operand, int first_line, int lines, int first_k, int depth,
             InFlight& held) {
    for_own_vectors([&](int turn, int outer, int inner) {
      const int line = first_line + (kKMajor ? outer : inner);
      const int k = first_k + (kKMajor ? inner : outer);
      bool exists = line < lines && k < depth;
      const T* from =
          operand.at(operand.outer(kKMajor ? line : k), operand.inner(kKMajor ? k : line), exists);
      if constexpr (kIsAsynchronous) {
        start_copy<kCopied * sizeof(T)>(&elements[outer][inner], from, exists);
      } else {
        held.vectors[turn] = {};
        if (exists) held.vectors[turn] = load<kCopied>(from);
      }
    });
  }

  void finish(const InFlight& held) {
    if (kIsAsynchronous) return;
    for_own_vectors([&](int turn, int outer, int inner) {
      store(&elements[outer][inner], held.vectors[turn]);
    });
  }

 private:
  template <class Visit>
  static void for_own_vectors(Visit visit) {
    static_assert(kThreads % kPerLine == 0);
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const int outer = threadIdx.x / kPerLine + turn * (kThreads / kPerLine);
      if (kOuter * kPerLine % kThreads == 0 || outer < kOuter)
        visit(turn, outer, threadIdx.x % kPerLine * kCopied);
    }
  }
};
