// Products, attention, convolutions and normalisations that Triton compiled.
#define WORKLOAD_NAME "triton_cases"
#include "convolution.h"
#include "product.h"
#include "triton_launch.h"
// This one is generated, and needs the one before.
#include "triton_cubins.h"

Case gemm(TritonKernel kernel, Shape shape) {
  return [=](Checker& check) {
    const Product<half> p(shape);
    kernel.launch(dim3(p.m / kernel.height, p.n / kernel.width), p.a.device.ptr, p.b.device.ptr,
                  p.c.ptr, p.n, p.k);
    p.check(check);
  };
}

Case gemm_by_tma(TritonKernel kernel, Shape shape) {
  return [=](Checker& check) {
    const Product<half> p(shape);
    kernel.launch(dim3(p.m / kernel.height, p.n / kernel.width),
                  Descriptor(p.a.device.ptr, p.m, p.k, kernel.height),
                  Descriptor(p.b.device.ptr, p.n, p.k, kernel.width),
                  Descriptor(p.c.ptr, p.m, p.n, kernel.height), p.k);
    p.check(check);
  };
}

struct Heads {
  int count, queries, keys, depth;
  bool is_causal = false;
};

Case attention(TritonKernel kernel, Heads h) {
  return [=](Checker& check) {
    // Queries this large give most of the weight to a few keys, so the results are not all near 0.
    const Mirrored<half> q(Rng(1).reals<half>(h.count * h.queries * h.depth, -8, 8));
    const auto k = random_array<half>(h.count * h.keys * h.depth, 2),
               v = random_array<half>(h.count * h.keys * h.depth, 3);
    const DeviceBuffer<half> out(q.host.size());
    kernel.launch(dim3(h.queries / kernel.height, h.count), q.device.ptr, k.device.ptr,
                  v.device.ptr, out.ptr, h.keys);
    const auto wanted = [&](int index) {
      const int query = index / h.depth, first = query / h.queries * h.keys;
      double sum = 0, total = 0;
      for (int key = first; key < first + (h.is_causal ? query % h.queries + 1 : h.keys); ++key) {
        double score = 0;
        for (int i = 0; i < h.depth; ++i)
          score += float(q.host[query * h.depth + i]) * float(k.host[key * h.depth + i]);
        const double weight = std::exp(score / std::sqrt(h.depth));
        total += weight;
        sum += weight * float(v.host[key * h.depth + index % h.depth]);
      }
      return sum / total;
    };
    check_sample(check, out, wanted, 2e-3);
  };
}

Case convolution(Layer layer) {
  return [=](Checker& check) {
    const Convolution c(layer);
    kConvolution.launch(dim3(c.pixels / kConvolution.height, c.outputs / kConvolution.width),
                        c.x.device.ptr, c.w.device.ptr, c.y.device.ptr, c.size, c.inputs,
                        c.outputs);
    c.check_forward(check);
  };
}

Case normalise(bool is_centred, int rows, int length) {
  return [=](Checker& check) {
    const auto x = random_array<half>(rows * length, 1), scale = random_array<half>(length, 2);
    const DeviceBuffer<half> y(rows * length);
    (is_centred ? kLayerNorm : kRmsNorm)
        .launch(rows, x.device.ptr, scale.device.ptr, y.ptr, length);
    const auto wanted = [&](int index) {
      const half* row = &x.host[index / length * length];
      double mean = 0, variance = 0;
      for (int i = 0; is_centred && i < length; ++i) mean += float(row[i]) / length;
      for (int i = 0; i < length; ++i) variance += std::pow(float(row[i]) - mean, 2) / length;
      return (float(x.host[index]) - mean) / std::sqrt(variance) *
             float(scale.host[index % length]);
    };
    check_sample(check, y, wanted, 2e-3);
  };
}

Case layer_norm(int rows, int length) { return normalise(true, rows, length); }
Case rms_norm(int rows, int length) { return normalise(false, rows, length); }

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {
                       gemm(kGemm, {2048, 2048, 1024}),
                       gemm(kSmallGemm, {512, 512, 256}),
                       gemm(kGemm, {1024, 3072, 768}),
                       gemm_by_tma(kTmaGemm, {2048, 2048, 1024}),
                       gemm_by_tma(kWideTmaGemm, {1024, 4096, 768}),
                       gemm_by_tma(kTmaGemm, {1536, 1280, 1536}),
                       attention(kCausalAttention, {16, 1024, 1024, 64, true}),
                       attention(kAttention, {16, 1024, 1024, 128}),
                       attention(kCausalAttention, {48, 512, 512, 64, true}),
                       attention(kDecoding, {64, 16, 1024, 128}),
                       gemm(kThinGemm, {16, 4096, 4096}),
                       attention(kDecoding, {128, 16, 384, 128}),
                       convolution({8, 28, 128, 128, 3}),
                       layer_norm(8192, 768),
                       convolution({16, 14, 256, 256, 3}),
                       rms_norm(32, 4096),
                       rms_norm(2048, 4096),
                       layer_norm(512, 1024),
                   });
}
