// What a long or awkward transform does between its stages: a change of form, and the steps of
// Bluestein's algorithm, which makes a transform of any length a convolution with a chirp.
//
// Constants: kChirping, or -1 to change only the form; and those of lines.cuh.
#include "fft/lines.cuh"

inline Number chirp(Index place, Index length) {
  return root_of_unity(place * place % (2 * length), 2 * length);
}

KERNEL(FourierArguments args) {
  constexpr auto kStep = static_cast<Chirping>(kChirping);
  const int width =
      kChirping == -1 || kStep == Chirping::kOutput ? args.length : args.padded_length;
  const Index index = Index{blockIdx.x} * kThreads + threadIdx.x;
  const int line = index / width;
  const int place = index - Index{line} * width;
  wait_for_earlier_kernels();
  if (line >= args.lines) return;
  Number* const padded =
      &element_of<Number>(args, kStep == Chirping::kOutput ? Side::kIn : Side::kOut, line, place);
  if (kChirping == -1) {
    write(args, line, place, read(args, line, place));
  } else if (kStep == Chirping::kInput) {
    *padded = place < args.length ? chirp(place, args.length) * read(args, line, place) : Number{};
  } else if (kStep == Chirping::kKernel) {
    const int distance = min(place, width - place);
    *padded = distance < args.length ? Real{1} / width * conjugate(chirp(distance, args.length))
                                     : Number{};
  } else if (kStep == Chirping::kProduct) {
    *padded = *padded * static_cast<const Number*>(args.spectrum)[place];
  } else {
    write(args, line, place, chirp(place, args.length) * *padded);
  }
}
