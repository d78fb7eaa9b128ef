"""CuPy: squared distances, from a kernel of its own and from CuPy's array operations."""

import cupy as cp
import numpy as np

SOURCE = """
extern "C" __global__ void distances(const float* points, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = points[2 * i] * points[2 * i] + points[2 * i + 1] * points[2 * i + 1];
}
"""

points = np.random.default_rng(1).integers(100, size=(10_000, 2)).astype(np.float32)
on_gpu = cp.asarray(points)
distances = cp.empty(len(points), cp.float32)
cp.RawKernel(SOURCE, "distances")((40,), (256,), (on_gpu, distances, np.int32(len(points))))

expected = (points**2).sum(axis=1)
np.testing.assert_array_equal(distances.get(), expected)
np.testing.assert_array_equal((on_gpu * on_gpu).sum(axis=1).get(), expected)
print("right")
