"""cuda-python's driver bindings: reverses an array, with a kernel that NVRTC compiles."""

import ctypes
from typing import Any

import numpy as np
from cuda.bindings import driver, nvrtc

SOURCE = b"""
extern "C" __global__ void reverse(const int* in, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[n - 1 - i] = in[i];
}
"""


def checked(results: tuple[Any, ...]) -> Any:  # noqa: ANN401, the result depends on the call
    """Every call returns its status, and then its result if it has one."""
    if results[0] != 0:
        raise RuntimeError(results[0].name)
    return results[-1]


checked(driver.cuInit(0))
device = checked(driver.cuDeviceGet(0))
checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(device))))
attribute = driver.CUdevice_attribute
major, minor = (
    checked(driver.cuDeviceGetAttribute(part, device))
    for part in (
        attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    )
)

program = checked(nvrtc.nvrtcCreateProgram(SOURCE, b"reverse.cu", 0, [], []))
checked(nvrtc.nvrtcCompileProgram(program, 1, [f"-arch=sm_{major}{minor}".encode()]))
cubin = bytearray(checked(nvrtc.nvrtcGetCUBINSize(program)))
checked(nvrtc.nvrtcGetCUBIN(program, cubin))
module = checked(driver.cuModuleLoadData(cubin))
reverse = checked(driver.cuModuleGetFunction(module, b"reverse"))

values = np.arange(10_000, dtype=np.int32)
source, target = (checked(driver.cuMemAlloc(values.nbytes)) for _ in range(2))
checked(driver.cuMemcpyHtoD(source, values, values.nbytes))
arguments = ((source, target, values.size), (None, None, ctypes.c_int))
checked(driver.cuLaunchKernel(reverse, 40, 1, 1, 256, 1, 1, 0, 0, arguments, 0))
result = np.empty_like(values)
checked(driver.cuMemcpyDtoH(result, target, result.nbytes))

np.testing.assert_array_equal(result, values[::-1])
print("right")
