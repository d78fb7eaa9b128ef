"""The Triton kernels of triton_cases.cu. All arrays are dense and hold f16."""

import triton
import triton.language as tl


@triton.jit
def gemm(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    depth: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * height + tl.arange(0, height)[:, None]
    columns = tl.program_id(1) * width + tl.arange(0, width)[None, :]
    left = a + rows * k + tl.arange(0, depth)[None, :]
    right = b + columns * k + tl.arange(0, depth)[:, None]
    sums = tl.zeros((height, width), tl.float32)
    for _ in range(k // depth):
        sums = tl.dot(tl.load(left), tl.load(right), sums)
        left += depth
        right += depth
    tl.store(c + rows * n + columns, sums.to(tl.float16))


@triton.jit
def gemm_by_tma(
    a: tl.tensor_descriptor, b: tl.tensor_descriptor, c: tl.tensor_descriptor, k: tl.tensor
) -> None:
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    sums = tl.zeros(c.block_shape, tl.float32)
    for step in range(0, k, a.block_shape[1]):
        sums = tl.dot(a.load([row, step]), b.load([column, step]).T, sums)
    c.store([row, column], sums.to(tl.float16))


@triton.jit
def attention(
    queries: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    depth: tl.constexpr,
    is_causal: tl.constexpr,
) -> None:
    """A block takes `height` queries of a head, and keeps a running softmax over the keys."""
    head = tl.program_id(1) * tl.num_programs(0) * height * depth
    rows = tl.program_id(0) * height + tl.arange(0, height)[:, None]
    features = tl.arange(0, depth)[None, :]
    query = tl.load(queries + head + rows * depth + features)
    peak = tl.full((height,), -float("inf"), tl.float32)
    total = tl.zeros((height,), tl.float32)
    sums = tl.zeros((height, depth), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * height if is_causal else length, width):
        places = first + tl.arange(0, width)
        offsets = (tl.program_id(1) * length + places[:, None]) * depth + features
        scores = tl.dot(query, tl.load(keys + offsets).T) * (1.442695 * depth**-0.5)
        if is_causal:
            scores = tl.where(places[None, :] <= rows, scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - higher[:, None])
        decay = tl.exp2(peak - higher)
        total = total * decay + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.float16), tl.load(values + offsets), sums * decay[:, None])
        peak = higher
    tl.store(out + head + rows * depth + features, (sums / total[:, None]).to(tl.float16))


@triton.jit
def convolution(
    x: tl.tensor,
    w: tl.tensor,
    y: tl.tensor,
    size: tl.tensor,
    inputs: tl.tensor,
    outputs: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    depth: tl.constexpr,
) -> None:
    """Three by three taps in NHWC, as a product whose rows are pixels."""
    pixels = tl.program_id(0) * height + tl.arange(0, height)[:, None]
    columns = tl.program_id(1) * width + tl.arange(0, width)[None, :]
    sums = tl.zeros((height, width), tl.float32)
    for step in range(9 * inputs // depth):
        tap, channel = step % 9, step // 9 * depth + tl.arange(0, depth)
        down, across = tap // 3 - 1, tap % 3 - 1
        row, column = pixels // size % size + down, pixels % size + across
        inside = (row >= 0) & (row < size) & (column >= 0) & (column < size)
        patch = tl.load(x + (pixels + down * size + across) * inputs + channel[None, :], inside, 0)
        sums = tl.dot(patch, tl.load(w + (columns * 9 + tap) * inputs + channel[:, None]), sums)
    tl.store(y + pixels * outputs + columns, sums.to(tl.float16))


@triton.jit
def normalise(
    x: tl.tensor,
    scale: tl.tensor,
    y: tl.tensor,
    length: tl.tensor,
    width: tl.constexpr,
    is_centred: tl.constexpr,
) -> None:
    """The layer norm of a row if it is centred, and otherwise its RMS norm."""
    columns = tl.arange(0, width)
    offsets, inside = tl.program_id(0) * length + columns, columns < length
    row = tl.load(x + offsets, inside, 0).to(tl.float32)
    if is_centred:
        row = tl.where(inside, row - tl.sum(row) / length, 0)
    row *= tl.rsqrt(tl.sum(row * row) / length) * tl.load(scale + columns, inside)
    tl.store(y + offsets, row.to(tl.float16), inside)
