"""Times ResNet-50's convolutions on a real GPU, through PyTorch, with whichever cuDNN is loaded.

Prints a line for each layer, layout and pass: the microseconds of one call in a replayed graph.
"""

import statistics
from collections.abc import Callable

import torch

IMAGES = 32
CALLS = 4

# Input channels, output channels, input size, taps and stride of each distinct layer.
LAYERS = [
    (3, 64, 224, 7, 2),
    (64, 64, 56, 1, 1),
    (64, 64, 56, 3, 1),
    (64, 256, 56, 1, 1),
    (256, 64, 56, 1, 1),
]
for width, size in ((128, 28), (256, 14), (512, 7)):
    LAYERS += [
        (2 * width, width, 2 * size, 1, 1),
        (width, width, 2 * size, 3, 2),
        (2 * width, 4 * width, 2 * size, 1, 2),
        (width, 4 * width, size, 1, 1),
        (4 * width, width, size, 1, 1),
        (width, width, size, 3, 1),
    ]


def microseconds(run: Callable[[], object]) -> float:
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            run()
    times = []
    for _ in range(11):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()  # keeps the GPU busy while the timed replay is sent
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end) / CALLS)
    return float(statistics.median(times))


def time_layer(
    layer: tuple[int, int, int, int, int], dtype: torch.dtype, layout: torch.memory_format
) -> dict[str, float]:
    inputs, outputs, size, taps, stride = layer
    x = torch.randn(IMAGES, inputs, size, size, device="cuda", dtype=dtype).contiguous(
        memory_format=layout
    )
    w = torch.randn(outputs, inputs, taps, taps, device="cuda", dtype=dtype).contiguous(
        memory_format=layout
    )
    geometry = ([stride] * 2, [taps // 2] * 2, [1, 1], False, [0, 0], 1)
    dy = torch.randn_like(torch.ops.aten.convolution(x, w, None, *geometry))
    backward = torch.ops.aten.convolution_backward
    passes: dict[str, Callable[[], object]] = {
        "forward": lambda: torch.ops.aten.convolution(x, w, None, *geometry),
        "data": lambda: backward(dy, x, w, None, *geometry, [True, False, False]),
        "filter": lambda: backward(dy, x, w, None, *geometry, [False, True, False]),
    }
    # No network needs the gradient of its images.
    return {
        name: microseconds(run) for name, run in passes.items() if inputs != 3 or name != "data"
    }


def main() -> None:
    print("type,pass,inputs,outputs,size,taps,stride,microseconds")
    for name, dtype, layout in (
        ("f16 NHWC", torch.float16, torch.channels_last),
        ("tf32 NCHW", torch.float32, torch.contiguous_format),
    ):
        for layer in LAYERS:
            for which, time in time_layer(layer, dtype, layout).items():
                print(name, which, *layer, f"{time:.2f}", sep=",", flush=True)


if __name__ == "__main__":
    main()
