// Images and samplers are 64-bit handles, as the platform passes them.

// For a sampler in the source. The handle is that of exec::literal_sampler.
__attribute__((always_inline)) constant void* __translate_sampler_initializer(int bits) {
  const int addressing = bits & 0xE;
  const ulong mode = addressing == CLK_ADDRESS_REPEAT            ? 0
                     : addressing == CLK_ADDRESS_MIRRORED_REPEAT ? 1
                     : addressing == CLK_ADDRESS_CLAMP           ? 4
                                                                 : 3;
  return (constant void*)(1UL << 63 | mode << 2 | ((bits & CLK_FILTER_LINEAR) != 0) << 1 |
                          (bits & CLK_NORMALIZED_COORDS_TRUE));
}

#define QUERY(R, name, image_type, instruction)                       \
  BUILT_IN R get_image_##name(image_type image) {                     \
    int value;                                                        \
    __asm(instruction "." #name ".b32 %0, [%1];" : "=r"(value) : "l"(image)); \
    return value;                                                     \
  }
#define QUERIES(type, instruction)    \
  QUERY(int, width, type, instruction) \
  QUERY(int, channel_order, type, instruction) QUERY(int, channel_data_type, type, instruction)
#define QUERIES_2D(type, instruction)                                  \
  QUERIES(type, instruction) QUERY(int, height, type, instruction)     \
  BUILT_IN int2 get_image_dim(type image) {                            \
    return (int2)(get_image_width(image), get_image_height(image));    \
  }
#define ALL_QUERIES(access, instruction)                                                      \
  QUERIES(access image1d_t, instruction) QUERIES(access image1d_buffer_t, instruction)        \
  QUERIES(access image1d_array_t, instruction) QUERIES(access image3d_t, instruction)         \
  QUERIES_2D(access image2d_t, instruction) QUERIES_2D(access image2d_array_t, instruction)   \
  QUERY(size_t, array_size, access image1d_array_t, instruction)                              \
  QUERY(size_t, array_size, access image2d_array_t, instruction)                              \
  QUERY(int, height, access image3d_t, instruction)                                           \
  QUERY(int, depth, access image3d_t, instruction)                                            \
  BUILT_IN int4 get_image_dim(access image3d_t image) {                                       \
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); \
  }
ALL_QUERIES(read_only, "txq")
ALL_QUERIES(write_only, "suq")

// The texture unit clamps a layer that is too high, but takes it as unsigned.
HELPER int layer(int index) { return index < 0 ? 0 : index; }
HELPER int layer(float index) { return layer(__nvvm_f2i_rn(index)); }

// How each shape's coordinates are passed, in registers of the class `c`. In a read they are
// operands 6 and up.
#define AT_1d(c) c(at)
#define AT_2d(c) c(at.x), c(at.y)
#define AT_3d(c) c(at.x), c(at.y), c(at.z)
#define AT_a1d(c) "r"(layer(at.y)), c(at.x)
#define AT_a2d(c) "r"(layer(at.z)), c(at.x), c(at.y)
#define OPERANDS_1d "{%6}"
#define OPERANDS_2d "{%6, %7}"
#define OPERANDS_3d "{%6, %7, %8, %8}"
#define OPERANDS_a1d OPERANDS_2d
#define OPERANDS_a2d OPERANDS_3d

#define FETCH_TEXEL(T, t, out, shape, coordinate, in)                                      \
  T x, y, z, w;                                                                            \
  __asm("tex." #shape ".v4." t "." coordinate " {%0, %1, %2, %3}, [%4, %5, " OPERANDS_##shape "];" \
        : out(x), out(y), out(z), out(w)                                                   \
        : "l"(image), "l"(sampler), AT_##shape(in));                                       \
  return (T##4)(x, y, z, w);

#define PLAIN_READ(suffix, T, t, out, type, shape, n)             \
  BUILT_IN T##4 read_image##suffix(read_only type image, int##n at) { \
    constant void* sampler = __translate_sampler_initializer(0);  \
    FETCH_TEXEL(T, t, out, shape, "s32", "r")                     \
  }
#define READS(suffix, T, t, out, type, shape, n)                                          \
  PLAIN_READ(suffix, T, t, out, type, shape, n)                                           \
  BUILT_IN T##4 read_image##suffix(read_only type image, sampler_t sampler, int##n at) {  \
    FETCH_TEXEL(T, t, out, shape, "s32", "r")                                             \
  }                                                                                       \
  BUILT_IN T##4 read_image##suffix(read_only type image, sampler_t sampler, float##n at) { \
    FETCH_TEXEL(T, t, out, shape, "f32", "f")                                             \
  }

// A store takes the channels in the order that they have in memory.
HELPER uint4 in_memory_order(uint4 colour, int order) {
  return order == CLK_BGRA   ? colour.zyxw
         : order == CLK_ARGB ? colour.wxyz
         : order == CLK_RA   ? colour.xwww
         : order == CLK_A    ? colour.wwww
                             : colour;
}

// The unused operand keeps the coordinates' numbers as in a read.
#define WRITE(suffix, T, type, shape, n)                                                       \
  BUILT_IN void write_image##suffix(write_only type image, int##n at, T##4 colour) {           \
    const uint4 v = in_memory_order(as_uint4(colour), get_image_channel_order(image));         \
    __asm volatile("sust.p." #shape ".v4.b32.zero [%4, " OPERANDS_##shape "], {%0, %1, %2, %3};" \
                   :                                                                           \
                   : "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w), "l"(image), "n"(0),               \
                     AT_##shape("r")                                                           \
                   : "memory");                                                                \
  }

#define SHAPE(suffix, T, t, out, type, shape, n) \
  READS(suffix, T, t, out, type, shape, n) WRITE(suffix, T, type, shape, n)
#define IMAGES(suffix, T, t, out)                                                              \
  SHAPE(suffix, T, t, out, image1d_t, 1d, ) SHAPE(suffix, T, t, out, image2d_t, 2d, 2)         \
  SHAPE(suffix, T, t, out, image3d_t, 3d, 4) SHAPE(suffix, T, t, out, image1d_array_t, a1d, 2) \
  SHAPE(suffix, T, t, out, image2d_array_t, a2d, 4)                                            \
  PLAIN_READ(suffix, T, t, out, image1d_buffer_t, 1d, ) WRITE(suffix, T, image1d_buffer_t, 1d, )
IMAGES(f, float, "f32", "=f")
IMAGES(i, int, "s32", "=r")
IMAGES(ui, uint, "u32", "=r")
