"""Lets Triton choose between a good and a bad block size, and prints its choice and launches."""

import torch
import triton
import triton.language as tl

SIZE = 1 << 16


@triton.autotune([triton.Config({"block": block}) for block in (4, 1024)], key=[])
@triton.jit
def count_launches(x, launches, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(x + places, 2 * tl.load(x + places))
    tl.atomic_add(launches, 1, mask=tl.program_id(0) == 0)


launches = torch.zeros(1, dtype=torch.int32, device="cuda")
count_launches[lambda chosen: (SIZE // chosen["block"],)](torch.ones(SIZE, device="cuda"), launches)
print(count_launches.best_config.kwargs["block"], launches.item())
