// Defines a function of vectors by that of their halves.
#define HALVES(T, n, name, apply) \
  BUILT_IN T##n name apply##_PARAMETERS(T##n) { return (T##n)(name apply(lo), name apply(hi)); }
#define VECTORS(T, name, apply)                                                                \
  HALVES(T, 2, name, apply)                                                                    \
  BUILT_IN T##3 name apply##_PARAMETERS(T##3) { return (T##3)(name apply(xy), name apply(z)); } \
  HALVES(T, 4, name, apply) HALVES(T, 8, name, apply) HALVES(T, 16, name, apply)
#define UNARY(part) (x.part)
#define UNARY_PARAMETERS(T) (T x)
#define BINARY(part) (x.part, y.part)
#define BINARY_PARAMETERS(T) (T x, T y)

// libclc leaves the native functions to the back end, which has no code for most of them.
#define NATIVE(name, arity, value)                                       \
  BUILT_IN float native_##name arity##_PARAMETERS(float) { return value; } \
  VECTORS(float, native_##name, arity)
NATIVE(sin, UNARY, __nvvm_sin_approx_f(x))
NATIVE(cos, UNARY, __nvvm_cos_approx_f(x))
NATIVE(divide, BINARY, __nvvm_div_approx_f(x, y))
NATIVE(recip, UNARY, native_divide(1.0f, x))
NATIVE(tan, UNARY, native_divide(native_sin(x), native_cos(x)))
NATIVE(sqrt, UNARY, __nvvm_sqrt_approx_f(x))
NATIVE(rsqrt, UNARY, __nvvm_rsqrt_approx_f(x))
NATIVE(exp2, UNARY, __nvvm_ex2_approx_f(x))
NATIVE(exp, UNARY, native_exp2(x * M_LOG2E_F))
NATIVE(exp10, UNARY, native_exp2(x * (M_LN10_F * M_LOG2E_F)))
NATIVE(log2, UNARY, __nvvm_lg2_approx_f(x))
NATIVE(log, UNARY, native_log2(x) * M_LN2_F)
NATIVE(log10, UNARY, native_log2(x) * (M_LN2_F * M_LOG10E_F))
NATIVE(powr, BINARY, native_exp2(y * native_log2(x)))

#define TRAILING_ZEROS(T)                                                      \
  BUILT_IN T ctz(T x) { return x == 0 ? 8 * sizeof(T) : __builtin_ctzl(x); } \
  VECTORS(T, ctz, UNARY)
TRAILING_ZEROS(char) TRAILING_ZEROS(short) TRAILING_ZEROS(int) TRAILING_ZEROS(long)
TRAILING_ZEROS(uchar) TRAILING_ZEROS(ushort) TRAILING_ZEROS(uint) TRAILING_ZEROS(ulong)

// libclc has this only as a macro in its own headers.
#define MAD_HI(T) BUILT_IN T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; }
#define MAD_HIS(T) MAD_HI(T) MAD_HI(T##2) MAD_HI(T##3) MAD_HI(T##4) MAD_HI(T##8) MAD_HI(T##16)
MAD_HIS(char) MAD_HIS(short) MAD_HIS(int) MAD_HIS(long)
MAD_HIS(uchar) MAD_HIS(ushort) MAD_HIS(uint) MAD_HIS(ulong)

// The back end loads sixteen bytes in one aligned access, whatever their alignment.
#define LOAD_16(T, space)                               \
  BUILT_IN T##16 vload16(size_t i, const space T* p) {  \
    return (T##16)(vload8(2 * i, p), vload8(2 * i + 1, p)); \
  }
#define LOADS_16(T) LOAD_16(T, global) LOAD_16(T, local) LOAD_16(T, constant) LOAD_16(T, private)
LOADS_16(char) LOADS_16(uchar)
