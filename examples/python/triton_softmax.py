"""Triton: the softmax of each row of a matrix. CuPy holds the memory, in place of PyTorch."""

import cupy as cp
import numpy as np
import triton
import triton.language as tl


@triton.jit
def softmax(source: tl.tensor, target: tl.tensor, columns: tl.tensor, width: tl.constexpr) -> None:
    offsets = tl.program_id(0) * columns + tl.arange(0, width)
    inside = tl.arange(0, width) < columns
    row = tl.load(source + offsets, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(target + offsets, powers / tl.sum(powers, axis=0), mask=inside)


class Tensor:
    """All that Triton asks of an array: its type and its address."""

    def __init__(self, array: cp.ndarray) -> None:
        self.array = array
        self.dtype = array.dtype

    def data_ptr(self) -> int:
        return int(self.array.data.ptr)


matrix = np.random.default_rng(1).standard_normal((64, 500), dtype=np.float32)
result = cp.empty(matrix.shape, cp.float32)
softmax[(len(matrix),)](Tensor(cp.asarray(matrix)), Tensor(result), matrix.shape[1], width=512)

powers = np.exp(matrix)
np.testing.assert_allclose(result.get(), powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)
print("right")
