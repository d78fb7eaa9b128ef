"""Compiles the Triton kernels for Hopper, and writes them as C++: compile_triton.py OUTPUT.h.

So a real GPU and the simulator get the same cubins, and neither needs Python.
"""

import sys
from pathlib import Path

import triton
import triton_kernels as kernels
from triton.backends.compiler import GPUTarget


def definition(
    name: str,
    kernel: triton.JITFunction,
    types: list[str],
    *constants: int,
    warps: int = 4,
    stages: int = 3,
    tile: tuple[int, ...] = (),
) -> str:
    """A TritonKernel. Its tile is the first two constants, unless one is given."""
    names = kernel.arg_names
    signature = dict(zip(names, types + ["constexpr"] * len(constants), strict=True))
    # A launch from Python would find that all addresses and lengths but `size` are multiples of 16.
    aligned = {
        (i,): [["tt.divisibility", 16]]
        for i, each in enumerate(types)
        if each in ("*fp16", "i32") and names[i] != "size"
    }
    values = dict(zip(names[len(types) :], constants, strict=True))
    compiled = triton.compile(
        triton.compiler.ASTSource(kernel, signature, values, aligned),
        target=GPUTarget("cuda", 90, 32),
        options={"num_warps": warps, "num_stages": stages},
    )
    height, width = (tile or constants)[:2]
    cubin = "".join(f"\\{byte:o}" for byte in compiled.asm["cubin"])
    launch = f"{32 * compiled.metadata.num_warps}, {compiled.metadata.shared}, {height}, {width:d}"
    return f'const TritonKernel {name}{{"{compiled.name}", {launch}, "{cubin}"}};\n'


def by_tma(name: str, height: int, width: int, warps: int, stages: int) -> str:
    boxes = [f"tensordesc<fp16[{r},{c}]>" for r, c in ((height, 64), (width, 64), (height, width))]
    types, tile = [*boxes, "i32"], (height, width)
    return definition(name, kernels.gemm_by_tma, types, warps=warps, stages=stages, tile=tile)


GEMM = 3 * ["*fp16"] + 2 * ["i32"]
ATTENTION = 4 * ["*fp16"] + ["i32"]
CONVOLUTION = 3 * ["*fp16"] + 3 * ["i32"]
NORMALISE = 3 * ["*fp16"] + ["i32"]

if __name__ == "__main__":
    definitions = [
        definition("kGemm", kernels.gemm, GEMM, 128, 128, 64, warps=8, stages=4),
        definition("kSmallGemm", kernels.gemm, GEMM, 64, 64, 32),
        definition("kThinGemm", kernels.gemm, GEMM, 16, 32, 128, warps=2, stages=5),
        by_tma("kTmaGemm", 128, 128, warps=4, stages=3),
        by_tma("kWideTmaGemm", 128, 256, warps=8, stages=3),
        definition("kCausalAttention", kernels.attention, ATTENTION, 64, 64, 64, True),
        definition("kAttention", kernels.attention, ATTENTION, 128, 64, 128, False, warps=8),
        definition("kDecoding", kernels.attention, ATTENTION, 16, 64, 128, False),
        definition("kConvolution", kernels.convolution, CONVOLUTION, 64, 128, 64),
        definition("kLayerNorm", kernels.normalise, NORMALISE, 1024, True),
        definition("kRmsNorm", kernels.normalise, NORMALISE, 4096, False, warps=8),
    ]
    Path(sys.argv[1]).write_text("".join(definitions))
