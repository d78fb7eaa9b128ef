"""Python runs this at its start when it is under the simulator. It shortens Triton's autotuning.

Triton's benchmarks, which Inductor uses too, repeat a kernel about a thousand times to average out
noise. A simulation has none, so one run says as much.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # importing typing would slow the start of every program
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any

CACHE_BYTES = 256 << 20  # what Triton overwrites in order to empty L2


def milliseconds_of(run: Callable[[], object], gradients: Sequence[Any], is_cold: bool) -> float:
    # Only now, since every Python program pays for what this file imports.
    ctypes = importlib.import_module("ctypes")
    cuda = importlib.import_module("torch").cuda
    run()  # compiles it
    for tensor in gradients:
        tensor.grad = None
    # A fill by the driver is simulated far sooner than one by a kernel. It also keeps the GPU busy
    # while the host launches.
    filler = cuda.caching_allocator_alloc(CACHE_BYTES)
    stream = ctypes.c_void_p(cuda.current_stream().cuda_stream)
    ctypes.CDLL("libcuda.so.1").cuMemsetD8Async(
        ctypes.c_uint64(filler), 0, ctypes.c_size_t(CACHE_BYTES), stream
    )
    if not is_cold:
        run()
    start, end = (cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    run()
    end.record()
    end.synchronize()
    cuda.caching_allocator_delete(filler)
    return float(start.elapsed_time(end))


def timing_once(benchmark: Callable[..., object], is_cold: bool) -> Callable[..., object]:
    signature = importlib.import_module("inspect").signature(benchmark)

    @functools.wraps(benchmark)
    def once(*arguments: object, **named: object) -> object:
        given = signature.bind(*arguments, **named).arguments
        time = milliseconds_of(given["fn"], given.get("grad_to_none") or (), is_cold)
        count = len(given.get("quantiles") or ())
        if count > 1 or (count == 0 and given.get("return_mode") == "all"):
            return [time] * max(count, 1)
        return time

    return once


def name_assembler(triton_folder: str) -> None:
    """conda-forge's Triton has no ptxas, and seeks its environment's under a wrong name."""
    ptxas = os.path.join(sys.prefix, "bin", "ptxas")
    if os.path.exists(ptxas) and not os.path.exists(
        os.path.join(triton_folder, "backends", "nvidia", "bin")
    ):
        os.environ.setdefault("TRITON_PTXAS_PATH", ptxas)
        os.environ.setdefault("TRITON_PTXAS_BLACKWELL_PATH", ptxas)


class BenchmarkFinder:
    """Replaces the two functions of triton.testing as that module is imported."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = (
            importlib.machinery.PathFinder.find_spec(name, path)
            if name == "triton.testing"
            else None
        )
        if spec is not None and spec.origin is not None:
            spec.loader = BenchmarkLoader(name, spec.origin)
            name_assembler(os.path.dirname(spec.origin))
        return spec


class BenchmarkLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for name, is_cold in (("do_bench", True), ("do_bench_cudagraph", False)):
            if hasattr(module, name):
                setattr(module, name, timing_once(getattr(module, name), is_cold))


def run_hidden_namesake() -> None:
    """Python runs only the first file of this name, and the system may have one of its own."""
    here = os.path.realpath(os.path.dirname(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


sys.meta_path.insert(0, BenchmarkFinder)
run_hidden_namesake()
