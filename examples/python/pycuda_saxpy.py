"""PyCUDA: y = a * x + y, with a kernel that nvcc compiles."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

SOURCE = """
__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
"""

count = 10_000
x = np.arange(count, dtype=np.float32)
x_on_gpu = gpuarray.to_gpu(x)
y_on_gpu = gpuarray.to_gpu(np.ones_like(x))
saxpy = SourceModule(SOURCE).get_function("saxpy")

start, stop = driver.Event(), driver.Event()
start.record()
saxpy(np.float32(2), x_on_gpu, y_on_gpu, np.int32(count), block=(256, 1, 1), grid=(40, 1))
stop.record().synchronize()

np.testing.assert_array_equal(y_on_gpu.get(), 2 * x + 1)
print(f"right, in {start.time_till(stop) * 1000:.1f} simulated microseconds")
