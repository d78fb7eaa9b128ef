// NVIDIA's convention, so that one launch serves both compilers' PTX. For each dimension, %envreg0-2
// hold the first group of the grid, %envreg3-5 its first global id, and %envreg6-8 the number of
// groups in the whole range. %envreg9 is the number of dimensions.
#define REGISTER(name) int __register_##name(void) __asm("llvm.nvvm.read.ptx.sreg." #name);
REGISTER(envreg0) REGISTER(envreg1) REGISTER(envreg2) REGISTER(envreg3) REGISTER(envreg4)
REGISTER(envreg5) REGISTER(envreg6) REGISTER(envreg7) REGISTER(envreg8) REGISTER(envreg9)

HELPER uint pick(uint d, uint x, uint y, uint z, uint beyond) {
  return d == 0 ? x : d == 1 ? y : d == 2 ? z : beyond;
}

#define ENVIRONMENT(d, x, y, z, beyond) \
  pick(d, __register_envreg##x(), __register_envreg##y(), __register_envreg##z(), beyond)
#define SPECIAL(d, name, beyond)                                               \
  pick(d, __nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(), \
       __nvvm_read_ptx_sreg_##name##_z(), beyond)

BUILT_IN uint get_work_dim(void) { return __register_envreg9(); }
BUILT_IN size_t get_local_id(uint d) { return SPECIAL(d, tid, 0); }
BUILT_IN size_t get_local_size(uint d) { return SPECIAL(d, ntid, 1); }
BUILT_IN size_t get_enqueued_local_size(uint d) { return get_local_size(d); }
BUILT_IN size_t get_num_groups(uint d) { return ENVIRONMENT(d, 6, 7, 8, 1); }
BUILT_IN size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
BUILT_IN size_t get_group_id(uint d) { return ENVIRONMENT(d, 0, 1, 2, 0) + SPECIAL(d, ctaid, 0); }

BUILT_IN size_t get_global_offset(uint d) {
  return ENVIRONMENT(d, 3, 4, 5, 0) - ENVIRONMENT(d, 0, 1, 2, 0) * SPECIAL(d, ntid, 1);
}

BUILT_IN size_t get_global_id(uint d) {
  return SPECIAL(d, ctaid, 0) * get_local_size(d) + (ENVIRONMENT(d, 3, 4, 5, 0) + SPECIAL(d, tid, 0));
}

BUILT_IN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
         get_local_id(0);
}

BUILT_IN size_t get_global_linear_id(void) {
  size_t id = 0;
  for (int d = 2; d >= 0; --d) id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  return id;
}

BUILT_IN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }

BUILT_IN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (scope != memory_scope_work_group) __nvvm_membar_gl();
  barrier(flags);
}

// libclc has no copies for vectors of three, which move as vectors of four. A definition hides the
// compiler's own overloads of its name, so those that are needed are declared again.
#define COPY_OF_THREE(T, to, from)                                                              \
  BUILT_IN event_t async_work_group_strided_copy(to T##4*, const from T##4*, size_t, size_t,    \
                                                 event_t);                                      \
  BUILT_IN event_t async_work_group_strided_copy(to T##3* a, const from T##3* b, size_t n,      \
                                                 size_t stride, event_t e) {                    \
    return async_work_group_strided_copy((to T##4*)a, (const from T##4*)b, n, stride, e);       \
  }                                                                                             \
  BUILT_IN event_t async_work_group_copy(to T##3* a, const from T##3* b, size_t n, event_t e) { \
    return async_work_group_strided_copy(a, b, n, 1, e);                                        \
  }
#define COPIES_OF_THREE(T)                                  \
  COPY_OF_THREE(T, local, global)                           \
  COPY_OF_THREE(T, global, local)                           \
  BUILT_IN void prefetch(const global T##4*, size_t);       \
  BUILT_IN void prefetch(const global T##3* p, size_t n) { prefetch((const global T##4*)p, n); }
FOR_EACH_SCALAR(COPIES_OF_THREE)
