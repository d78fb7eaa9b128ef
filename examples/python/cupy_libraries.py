"""CuPy: a product, a transform and random numbers, which go through cuBLAS, cuFFT and cuRAND."""

import cupy
import numpy

cupy.random.seed(1)
a = cupy.random.rand(200, 300, dtype=cupy.float32)
b = cupy.random.randn(300, 100, dtype=cupy.float32)
assert abs(a.mean() - 0.5) < 0.01 and abs(b.std() - 1) < 0.02

numpy.testing.assert_allclose(cupy.matmul(a, b).get(), a.get() @ b.get(), atol=1e-4)
numpy.testing.assert_allclose(cupy.fft.fft2(b).get(), numpy.fft.fft2(b.get()), atol=1e-3)
print("The product, the transform and the random numbers are right.")
