// The 64-bit atomics of OpenCL 1.2.
#define ATOM(space, T, name, operation) \
  BUILT_IN T atom_##name(volatile space T* p, T x) { return operation(p, x, __ATOMIC_RELAXED); }
#define ATOMS(space, T)                                                                      \
  ATOM(space, T, add, __atomic_fetch_add) ATOM(space, T, sub, __atomic_fetch_sub)            \
  ATOM(space, T, min, __atomic_fetch_min) ATOM(space, T, max, __atomic_fetch_max)            \
  ATOM(space, T, and, __atomic_fetch_and) ATOM(space, T, or, __atomic_fetch_or)              \
  ATOM(space, T, xor, __atomic_fetch_xor) ATOM(space, T, xchg, __atomic_exchange_n)          \
  BUILT_IN T atom_inc(volatile space T* p) { return atom_add(p, (T)1); }                     \
  BUILT_IN T atom_dec(volatile space T* p) { return atom_sub(p, (T)1); }                     \
  BUILT_IN T atom_cmpxchg(volatile space T* p, T old, T x) {                                 \
    return __sync_val_compare_and_swap(p, old, x);                                           \
  }
ATOMS(global, long) ATOMS(global, ulong) ATOMS(local, long) ATOMS(local, ulong)

// Those of OpenCL 3.0: a relaxed operation between the fences that its order asks for.
HELPER void fence(memory_scope scope) {
  if (scope == memory_scope_work_group) {
    __nvvm_membar_cta();
  } else {
    __nvvm_membar_gl();
  }
}

HELPER void release(memory_order order, memory_scope scope) {
  if (order >= memory_order_release) fence(scope);
}

HELPER void acquire(memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_release) fence(scope);
}

BUILT_IN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                     memory_scope scope) {
  if (order != memory_order_relaxed) fence(scope);
}

#define STRICT ((memory_order)__ATOMIC_SEQ_CST)
#define DEVICE ((memory_scope)__OPENCL_MEMORY_SCOPE_DEVICE)
#define LIST(...) __VA_ARGS__

// The forms without a scope, and without an order.
#define SHORT_FORMS(R, name, parameters, arguments)                 \
  BUILT_IN R name##_explicit(LIST parameters, memory_order order) { \
    return name##_explicit(LIST arguments, order, DEVICE);          \
  }                                                                 \
  BUILT_IN R name parameters { return name##_explicit(LIST arguments, STRICT, DEVICE); }

#define ORDERED(R, name, parameters, arguments, value)                                  \
  BUILT_IN R name##_explicit(LIST parameters, memory_order order, memory_scope scope) { \
    release(order, scope);                                                              \
    const R result = value;                                                             \
    acquire(order, scope);                                                              \
    return result;                                                                      \
  }                                                                                     \
  SHORT_FORMS(R, name, parameters, arguments)

// B is the integer type that holds a T's bits.
#define COMPARE_EXCHANGE(space, T, B, name, expected_space)                                       \
  BUILT_IN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T x,    \
                                memory_order order, memory_order failed, memory_scope scope) {    \
    release(order, scope);                                                                        \
    const B old = as_##B(*expected);                                                              \
    const B found = __sync_val_compare_and_swap((volatile space B*)p, old, as_##B(x));            \
    acquire(order, scope);                                                                        \
    if (found != old) *expected = as_##T(found);                                                  \
    return found == old;                                                                          \
  }                                                                                               \
  BUILT_IN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T x,    \
                                memory_order order, memory_order failed) {                        \
    return name##_explicit(p, expected, x, order, failed, DEVICE);                                \
  }                                                                                               \
  BUILT_IN bool name(volatile space atomic_##T* p, expected_space T* expected, T x) {             \
    return name##_explicit(p, expected, x, STRICT, STRICT, DEVICE);                               \
  }
#define COMPARE_EXCHANGES(space, T, B, name)  \
  COMPARE_EXCHANGE(space, T, B, name, global) \
  COMPARE_EXCHANGE(space, T, B, name, local) COMPARE_EXCHANGE(space, T, B, name, private)

#define ANY_ATOMIC(space, T, B)                                                                   \
  BUILT_IN void atomic_init(volatile space atomic_##T* p, T x) { *(volatile space T*)p = x; }     \
  BUILT_IN void atomic_store_explicit(volatile space atomic_##T* p, T x, memory_order order,      \
                                      memory_scope scope) {                                       \
    release(order, scope);                                                                        \
    *(volatile space T*)p = x;                                                                    \
  }                                                                                               \
  SHORT_FORMS(void, atomic_store, (volatile space atomic_##T* p, T x), (p, x))                    \
  ORDERED(T, atomic_load, (volatile space atomic_##T* p), (p), *(volatile space T*)p)             \
  ORDERED(T, atomic_exchange, (volatile space atomic_##T* p, T x), (p, x),                        \
          as_##T(__atomic_exchange_n((volatile space B*)p, as_##B(x), __ATOMIC_RELAXED)))         \
  COMPARE_EXCHANGES(space, T, B, atomic_compare_exchange_strong)                                  \
  COMPARE_EXCHANGES(space, T, B, atomic_compare_exchange_weak)

#define FETCH(space, T, name)                                                  \
  ORDERED(T, atomic_fetch_##name, (volatile space atomic_##T* p, T x), (p, x), \
          __atomic_fetch_##name((volatile space T*)p, x, __ATOMIC_RELAXED))
#define INTEGER_ATOMIC(space, T)                                                            \
  ANY_ATOMIC(space, T, T) FETCH(space, T, add) FETCH(space, T, sub) FETCH(space, T, min) \
  FETCH(space, T, max) FETCH(space, T, and) FETCH(space, T, or) FETCH(space, T, xor)

#define ATOMICS(space)                                                                           \
  INTEGER_ATOMIC(space, int) INTEGER_ATOMIC(space, uint) INTEGER_ATOMIC(space, long)             \
  INTEGER_ATOMIC(space, ulong) ANY_ATOMIC(space, float, uint) ANY_ATOMIC(space, double, ulong)   \
  ORDERED(bool, atomic_flag_test_and_set, (volatile space atomic_flag* p), (p),                  \
          __atomic_exchange_n((volatile space int*)p, 1, __ATOMIC_RELAXED))                      \
  BUILT_IN void atomic_flag_clear_explicit(volatile space atomic_flag* p, memory_order order,    \
                                           memory_scope scope) {                                 \
    atomic_store_explicit(p, 0, order, scope);                                                   \
  }                                                                                              \
  SHORT_FORMS(void, atomic_flag_clear, (volatile space atomic_flag* p), (p))

// For this target, a generic pointer of OpenCL C 2.0 is the same as a private one.
ATOMICS(global) ATOMICS(local) ATOMICS(private)
