// Kernels for opencl_kernels.cpp. kernels.ptx is what nvopencl_wrapper made of them on an H100.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

// The last work-item reports what it knows, also of a dimension that does not exist.
kernel void last_item(global int* out) {
  for (uint d = 0; d < 3; ++d) {
    if (get_global_id(d) + 1 != get_global_offset(d) + get_global_size(d)) return;
  }
  *out++ = get_work_dim();
  for (uint d = 0; d < 3; ++d) {
    *out++ = get_global_id(d);
    *out++ = get_global_offset(d);
    *out++ = get_global_size(d);
    *out++ = get_group_id(d);
    *out++ = get_num_groups(d);
    *out++ = get_local_id(d);
    *out++ = get_local_size(d);
  }
}

kernel void count_items(global int* count) { atomic_inc(count); }

typedef struct {
  char tag;
  long count;
  float2 scale;
} Record;

kernel void values(global float* out, char a, ushort b, double c, char3 d, float4 e, Record f,
                   global int* none) {
  const float all[] = {a, b, c, d.x, d.z, e.y, e.w, f.tag, f.count, f.scale.y, none == 0};
  for (int i = 0; i < 11; ++i) out[i] = all[i];
}

constant int kWeights[] = {1, 10, 100, 1000};

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void spaces(
    global const int* restrict in, global volatile int* out, local char* bytes, local int4* wide,
    constant int* bias) {
  local int fixed[8];
  const size_t i = get_local_id(0);
  event_t copied = async_work_group_copy(fixed, in + get_group_id(0) * 8, 8, 0);
  bytes[i] = i;
  wide[i] = (int4)(0, 0, 0, kWeights[i % 4]);
  wait_group_events(1, &copied);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = fixed[7 - i] + bytes[7 - i] * wide[7 - i].w + bias[i % 2];
}

kernel void atomics(global long* out) {
  local ulong shared_sum;
  const long i = get_global_id(0);
  if (get_local_id(0) == 0) shared_sum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atom_add(&shared_sum, (ulong)i << 32);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atom_add(out, shared_sum);
  atom_sub(out + 1, i << 33);
  atom_inc(out + 2);
  atom_dec(out + 3);
  atom_min(out + 4, -i << 40);
  atom_max((global ulong*)out + 5, -i);
  atom_or(out + 6, 1L << i % 63);
  atom_xor(out + 7, i * i << 30);
  atom_and(out + 8, ~(1L << i % 60));
  atom_cmpxchg(out + 9, -1, 1L << 50);
  atom_xchg(out + 10, 1L << 41);
}

kernel void arithmetic(global float* out, float x, double y) {
  const float all[] = {native_sin(x),     native_cos(x),      native_tan(x),
                       native_exp(x),     native_exp2(x),     native_exp10(x),
                       native_log(x),     native_log2(x),     native_log10(x),
                       native_powr(x, x), native_sqrt(x),     native_rsqrt(x),
                       native_recip(x),   native_divide(3, x), native_exp((float3)(0, 1, x)).z,
                       sin(x),            pow(x, 2.5f),       exp(y),
                       sqrt(y),           fma(y, y, y),       tgamma(x)};
  for (int i = 0; i < 21; ++i) out[i] = all[i];
}

kernel void say(int n, float4 v) {
  printf("%d %5.2f %s %c %lu %#x %hhd %%\n", n, v.x, "text", 'c', 1UL << 40, 255, (char)-3);
  printf("%2.1v4hlf %d\n", v, n);
  printf("%v2hhd %d\n", (char2)(-1, n), n);
  printf("%v2ld %d\n", (long2)(n, -n), n);
  printf("%v2lf %d\n", (double2)(0.5, n), n);
}

kernel void describe_image(read_only image2d_t in, write_only image3d_t out, global int* facts) {
  vstore4((int4)(get_image_dim(in), get_image_channel_order(in), get_image_channel_data_type(in)),
          0, facts);
  vstore4(get_image_dim(out), 1, facts);
  facts[8] = get_image_channel_order(out);
  facts[9] = get_image_channel_data_type(out);
}

#define TEXEL_KERNELS(suffix, type)                                                \
  kernel void write_##suffix(write_only image2d_t image, type value) {             \
    write_image##suffix(image, (int2)(1, 0), value);                               \
  }                                                                                \
  kernel void read_##suffix(read_only image2d_t image, global type* out) {         \
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;               \
    out[0] = read_image##suffix(image, (int2)(1, 0));                              \
    out[1] = read_image##suffix(image, border, (int2)(-1, 0));                     \
  }
TEXEL_KERNELS(f, float4)
TEXEL_KERNELS(i, int4)
TEXEL_KERNELS(ui, uint4)

kernel void sample(read_only image2d_t image, sampler_t sampler, float step, global float* out) {
  const int i = get_global_id(0);
  out[i] = read_imagef(image, sampler, (float2)(i - 4.25f, 1.0f) * (float2)(step, step * 2.25f)).x;
}

constant sampler_t kNearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void write_shapes(write_only image1d_t a, write_only image1d_buffer_t b,
                         write_only image1d_array_t c, write_only image2d_array_t d,
                         write_only image3d_t e) {
  const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  if (at.y + at.z == 0) write_imagef(a, at.x, (float4)(1000 + at.x));
  if (at.y + at.z == 0) write_imagef(b, at.x, (float4)(2000 + at.x));
  if (at.z == 0) write_imagef(c, at.xy, (float4)(3000 + at.x + 10 * at.y));
  write_imagef(d, at, (float4)(4000 + at.x + 10 * at.y + 100 * at.z));
  write_imagef(e, at, (float4)(5000 + at.x + 10 * at.y + 100 * at.z));
}

kernel void read_shapes(read_only image1d_t a, read_only image1d_buffer_t b,
                        read_only image1d_array_t c, read_only image2d_array_t d,
                        read_only image3d_t e, global float* out) {
  const float all[] = {read_imagef(a, 2).x,
                       read_imagef(a, kNearest, 9.0f).x,
                       read_imagef(b, 1).x,
                       read_imagef(c, (int2)(1, 2)).x,
                       read_imagef(c, kNearest, (float2)(2.5f, 0.75f)).x,
                       read_imagef(d, (int4)(3, 2, 1, 0)).x,
                       read_imagef(d, kNearest, (float4)(1.5f, 1.5f, 7.0f, 0)).x,
                       read_imagef(e, (int4)(1, 2, 1, 0)).x,
                       read_imagef(e, kNearest, (float4)(-1, 1.5f, 0.75f, 0)).x,
                       get_image_width(b),
                       get_image_array_size(c),
                       get_image_array_size(d),
                       get_image_height(d),
                       get_image_depth(e)};
  for (int i = 0; i < 14; ++i) out[i] = all[i];
}
