// Reads and writes the elements of a transform's lines, whatever their form.
//
// Types: Real. Constants: kInForm, kOutForm, kLineAxes.
#pragma once

#include "fft/arguments.h"
#include "memory.cuh"

using Number = Complex<Real>;
using Side = FourierArguments::Side;

// exp(-2 pi i numerator / denominator)
inline Number root_of_unity(Index numerator, Index denominator) {
  Number root;
  if constexpr (sizeof(Real) == 4) {
    sincospif(Real(-2 * numerator) / Real(denominator), reinterpret_cast<f32*>(&root.imaginary),
              reinterpret_cast<f32*>(&root.real));
  } else {
    sincospi(Real(-2 * numerator) / Real(denominator), reinterpret_cast<f64*>(&root.imaginary),
             reinterpret_cast<f64*>(&root.real));
  }
  return root;
}

template <class T>
T& element_of(const FourierArguments& args, Side side, int line, int place) {
  return static_cast<T*>(args.data[side])[offset_of<kLineAxes>(line, args.line_axes, side) +
                                          place * args.strides[side]];
}

// An inverse transform is the conjugate of the transform of the conjugate.
inline Number read(const FourierArguments& args, int line, int place) {
  if (kInForm == int(Form::kReal)) return {element_of<Real>(args, Side::kIn, line, place), 0};
  const bool is_mirrored = kInForm == int(Form::kHermitian) && 2 * Index{place} > args.length;
  const Number value =
      element_of<Number>(args, Side::kIn, line, is_mirrored ? args.length - place : place);
  return is_mirrored != args.is_inverse ? conjugate(value) : value;
}

inline void write(const FourierArguments& args, int line, int place, Number value) {
  if (kOutForm == int(Form::kReal)) {
    element_of<Real>(args, Side::kOut, line, place) = value.real;
  } else if (kOutForm == int(Form::kComplex) || 2 * Index{place} <= args.length) {
    element_of<Number>(args, Side::kOut, line, place) = args.is_inverse ? conjugate(value) : value;
  }
}
