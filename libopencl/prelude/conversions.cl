// libclc builds these from comparisons, which go wrong at the ends of the types and in the directed
// roundings. PTX has an instruction for each.
#define IN_PARTS(To, From, suffix, n, first, low, second, high)                               \
  BUILT_IN To##n convert_##To##n##suffix(From##n x) {                                         \
    return (To##n)(convert_##To##low##suffix(x.first), convert_##To##high##suffix(x.second)); \
  }
#define CONVERSION(To, out, From, in, suffix, instruction, value) \
  BUILT_IN To convert_##To##suffix(From x) {                      \
    To y;                                                         \
    __asm__(instruction " %0, %1;" : "=" out(y) : in(x));         \
    return value;                                                 \
  }                                                               \
  IN_PARTS(To, From, suffix, 2, lo, , hi, )                       \
  IN_PARTS(To, From, suffix, 3, xy, 2, z, )                       \
  IN_PARTS(To, From, suffix, 4, lo, 2, hi, 2)                     \
  IN_PARTS(To, From, suffix, 8, lo, 4, hi, 4)                     \
  IN_PARTS(To, From, suffix, 16, lo, 8, hi, 8)

#define DIRECTED(To, out, From, in, types)               \
  CONVERSION(To, out, From, in, _rtz, "cvt.rz" types, y) \
  CONVERSION(To, out, From, in, _rtp, "cvt.rp" types, y) \
  CONVERSION(To, out, From, in, _rtn, "cvt.rm" types, y)
DIRECTED(float, "f", int, "r", ".f32.s32")
DIRECTED(float, "f", uint, "r", ".f32.u32")
DIRECTED(float, "f", long, "l", ".f32.s64")
DIRECTED(float, "f", ulong, "l", ".f32.u64")
DIRECTED(double, "d", long, "l", ".f64.s64")
DIRECTED(double, "d", ulong, "l", ".f64.u64")

// The instruction saturates, but does not make 0 of a NaN in every type.
#define SATURATED(To, out, From, in, types)                                  \
  CONVERSION(To, out, From, in, _sat, "cvt.rzi" types, x == x ? y : 0)     \
  CONVERSION(To, out, From, in, _sat_rte, "cvt.rni" types, x == x ? y : 0) \
  CONVERSION(To, out, From, in, _sat_rtz, "cvt.rzi" types, x == x ? y : 0) \
  CONVERSION(To, out, From, in, _sat_rtp, "cvt.rpi" types, x == x ? y : 0) \
  CONVERSION(To, out, From, in, _sat_rtn, "cvt.rmi" types, x == x ? y : 0)
SATURATED(long, "l", float, "f", ".s64.f32")
SATURATED(ulong, "l", float, "f", ".u64.f32")
SATURATED(short, "h", double, "d", ".s16.f64")
SATURATED(ushort, "h", double, "d", ".u16.f64")
SATURATED(int, "r", double, "d", ".s32.f64")
SATURATED(uint, "r", double, "d", ".u32.f64")
SATURATED(long, "l", double, "d", ".s64.f64")
SATURATED(ulong, "l", double, "d", ".u64.f64")

#define HALVES_STORE(name, n, stride, T, space, suffix)                      \
  BUILT_IN void name##n##suffix(T##n x, size_t i, space half* p) {           \
    for (int k = 0; k < n; ++k) vstore_half##suffix(x[k], stride * i + k, p); \
  }
#define HALVES_STORES(n, aligned_stride, ...)    \
  HALVES_STORE(vstore_half, n, n, __VA_ARGS__) \
  HALVES_STORE(vstorea_half, n, aligned_stride, __VA_ARGS__)
#define HALF_STORE(T, in, space, suffix, instruction)              \
  BUILT_IN void vstore_half##suffix(T x, size_t i, space half* p) { \
    ushort bits;                                                   \
    __asm__(instruction " %0, %1;" : "=h"(bits) : in(x));          \
    ((space ushort*)p)[i] = bits;                                  \
  }                                                                \
  HALVES_STORES(2, 2, T, space, suffix)                            \
  HALVES_STORES(3, 4, T, space, suffix)                            \
  HALVES_STORES(4, 4, T, space, suffix)                            \
  HALVES_STORES(8, 8, T, space, suffix)                            \
  HALVES_STORES(16, 16, T, space, suffix)
#define HALF_STORES(space)                               \
  HALF_STORE(float, "f", space, _rtp, "cvt.rp.f16.f32")  \
  HALF_STORE(float, "f", space, _rtn, "cvt.rm.f16.f32")  \
  HALF_STORE(double, "d", space, _rtp, "cvt.rp.f16.f64") \
  HALF_STORE(double, "d", space, _rtn, "cvt.rm.f16.f64")
HALF_STORES(global) HALF_STORES(local) HALF_STORES(private)
