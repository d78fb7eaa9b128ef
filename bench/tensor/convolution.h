// The operands and the checks of a convolution of square images, in f16 and NHWC.
#pragma once

#include "cases.h"

struct Layer {
  int images, size, inputs, outputs, taps, stride = 1;
};

struct Convolution : Layer {
  explicit Convolution(Layer layer) : Layer(layer) {}

  // The pixel of x under a tap of a pixel of y; -1 in the padding.
  int source(int pixel, int tap) const {
    const int row = pixel / out_size % out_size * stride - padding + tap / taps;
    const int column = pixel % out_size * stride - padding + tap % taps;
    if (row < 0 || row >= size || column < 0 || column >= size) return -1;
    return (pixel / (out_size * out_size) * size + row) * size + column;
  }

  float x_at(int pixel, int input) const {
    return pixel < 0 ? 0 : float(x.host[pixel * inputs + input]);
  }

  void check_forward(Checker& check) const {
    check_sample(check, y.device, [&](int index) {
      double sum = 0;
      for (int i = 0; i < weights; ++i) {
        sum += x_at(source(index / outputs, i / inputs), i % inputs) *
               float(w.host[index % outputs * weights + i]);
      }
      return sum;
    });
  }

  // Of w, where y holds the gradient of the output.
  void check_filter_gradient(Checker& check) const {
    check_sample(check, w.device, [&](int index) {
      double sum = 0;
      for (int pixel = 0; pixel < pixels; ++pixel) {
        sum += x_at(source(pixel, index % weights / inputs), index % inputs) *
               float(y.host[pixel * outputs + index / weights]);
      }
      return sum;
    });
  }

  int padding = taps / 2, out_size = (size + 2 * padding - taps) / stride + 1;
  int pixels = images * out_size * out_size;
  int weights = taps * taps * inputs;  // of one output
  Mirrored<half> x = random_array<half>(images * size * size * inputs, 1),
                 w = random_array<half>(outputs * weights, 2),
                 y = random_array<half>(pixels * outputs, 3);
};
