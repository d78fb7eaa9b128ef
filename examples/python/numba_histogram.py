"""Numba: a histogram, counted in shared memory by a kernel written in Python."""

import numpy as np
from numba import cuda
from numba.cuda.cudadrv.devicearray import DeviceNDArray

BINS = 64


@cuda.jit
def histogram(values: DeviceNDArray, counts: DeviceNDArray) -> None:
    partial = cuda.shared.array(BINS, np.int32)
    partial[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(partial, values[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, cuda.threadIdx.x, partial[cuda.threadIdx.x])


values = np.random.default_rng(1).integers(BINS, size=50_000, dtype=np.int32)
counts = cuda.to_device(np.zeros(BINS, np.int32))
histogram[264, BINS](cuda.to_device(values), counts)

np.testing.assert_array_equal(counts.copy_to_host(), np.bincount(values))
print("right")
