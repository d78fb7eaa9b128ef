// Fourier transforms of random kinds, sizes and layouts, against the definition.
#include <cufftXt.h>

#include "reference.h"

enum Kind { kComplex, kFromReal, kToReal };

// Where the elements of one side lie.
struct Side {
  std::vector<long long> extents;
  long long stride = 1, distance = 1;

  long long at(int batch, long long index, const std::vector<long long>& sizes) const {
    long long offset = 0, unit = stride;
    for (int axis = sizes.size() - 1; axis >= 0; index /= sizes[axis], unit *= extents[axis--])
      offset += index % sizes[axis] * unit;
    return batch * distance + offset;
  }
};

void one_case(int number) {
  const auto kind = Kind(number % 3);
  const Type real = number % 2 == 0 ? CUDA_R_32F : CUDA_R_64F,
             complex = real == CUDA_R_32F ? CUDA_C_32F : CUDA_C_64F;
  const int rank = one_of({1, 1, 2, 3}), batches = between(1, 3);
  std::vector<long long> sizes(rank);
  for (long long& size : sizes)
    size = rank == 1 ? one_of({between(1, 64), between(65, 700), 1024, 2310, 4096, 12000})
                     : between(1, rank == 2 ? 40 : 12);
  std::vector<long long> halved = sizes;
  if (kind != kComplex) halved.back() = sizes.back() / 2 + 1;
  const bool is_advanced = between(0, 1), is_in_place = !is_advanced && between(0, 1);
  const int direction =
      kind == kToReal || (kind == kComplex && between(0, 1)) ? CUFFT_INVERSE : CUFFT_FORWARD;
  describe("case %d, kind %d, rank %d, last size %lld%s%s", number, kind, rank, sizes.back(),
           is_advanced ? ", strided" : "", is_in_place ? ", in place" : "");

  // A signal and its spectrum; the direction says which is the input.
  Side signal{sizes}, spectrum{halved};
  if (is_in_place && kind != kComplex) signal.extents.back() = 2 * halved.back();
  for (Side* side : {&signal, &spectrum}) {
    side->distance = side->stride = is_advanced ? between(1, 2) : 1;
    for (long long& extent : side->extents)
      side->distance *= extent += is_advanced ? between(0, 2) : 0;
    side->distance += is_advanced ? 2 * between(0, 2) : 0;
  }
  Array x(kind == kComplex ? complex : real, signal.distance * batches),
      y(complex, spectrum.distance * batches);
  long long count = 1, results = 1;
  for (int axis = 0; axis < rank; ++axis) count *= sizes[axis], results *= halved[axis];
  for (int batch = 0; batch < batches; ++batch) {
    std::vector<Number> values(count);
    for (long long i = 0; i < count; ++i) values[i] = x[signal.at(batch, i, sizes)];
    for (long long axis = rank - 1, unit = 1; axis >= 0; unit *= sizes[axis--]) {
      const long long n = sizes[axis];
      std::vector<Number> roots(n), sums(count);
      for (long long i = 0; i < n; ++i) roots[i] = std::polar(1.0, -2 * M_PI * i / n);
      // Most elements are zero in a long signal, or the definition would take too long.
      for (long long i = 0; i < count; ++i) {
        if (n > 1000 && between(0, 100) != 0) values[i] = x[signal.at(batch, i, sizes)] = 0;
        for (long long k = 0, j = i / unit % n; k < n && values[i] != 0.0; ++k)
          sums[i + (k - j) * unit] += values[i] * roots[j * k % n];
      }
      values = sums;
    }
    for (long long i = 0; i < results; ++i)
      y[spectrum.at(batch, i, halved)] =
          values[i / halved.back() * sizes.back() + i % halved.back()];
  }

  const bool is_forward = direction == CUFFT_FORWARD;
  Array &in = is_forward ? x : y, &out = is_forward ? y : x;
  Side &in_side = is_forward ? signal : spectrum, &out_side = is_forward ? spectrum : signal;
  if (!is_forward) {
    for (long long i = 0; i < batches * results; ++i)
      y[spectrum.at(i / results, i % results, halved)] /= double(count);
  }
  in.upload();
  // The output starts as something else, where it is to be written.
  const std::vector<Number> wanted = out.values;
  for (long long i = 0, each = is_forward ? results : count; i < batches * each; ++i)
    out[out_side.at(i / each, i % each, is_forward ? halved : sizes)] = 77;
  out.upload();
  out.values = wanted;
  if (is_in_place)
    OK(cudaMemcpy(out.at(), in.at(), in.values.size() * bytes_of(in.type),
                  cudaMemcpyDeviceToDevice));

  cufftHandle plan;
  size_t bytes = 0;
  OK(cufftCreate(&plan));
  OK(cufftXtMakePlanMany(plan, rank, sizes.data(), is_advanced ? in_side.extents.data() : nullptr,
                         in_side.stride, in_side.distance, in.type,
                         is_advanced ? out_side.extents.data() : nullptr, out_side.stride,
                         out_side.distance, out.type, batches, &bytes, complex));
  OK(cufftXtExec(plan, is_in_place ? out.at() : in.at(), out.at(), direction));
  OK(cudaDeviceSynchronize());
  OK(cufftDestroy(plan));
  if (is_in_place && kind == kToReal) {
    // The padding is left over from the input.
    const std::vector<Number> found = out.download();
    for (size_t i = 0; i < found.size(); ++i)
      out[i] = i % signal.extents.back() < size_t(sizes.back()) ? out[i] : found[i];
  }
  out.check("the output", tolerance_of(real) * std::sqrt(count) / 4);
}

int main(int argc, char** argv) { return run_cases(argc, argv, one_case); }
