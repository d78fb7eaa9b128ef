// Kernels for opencl_timing.cpp. timing.ptx is what nvopencl_wrapper made of them on an H100.
kernel void copy(global const float* in, global float* out) {
  out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void fma_chains(global float* out, float factor, int rounds) {
  float4 x = get_global_id(0) + (float4)(0, 1, 2, 3);
  for (int i = 0; i < rounds; ++i) x = fma(fma(x, factor, 0.5f), factor, 0.25f);
  out[get_global_id(0)] = x.x + x.y + x.z + x.w;
}
