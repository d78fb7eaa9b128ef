"""Compares the times of copies, mapped memory and managed memory with those of real GPUs."""

import runs
from comparison import Comparison, print_errors

COMPARISON = Comparison(__doc__)
# The keys come from other sizes: 64 KiB, 4 MiB and 64 MiB.
SIZES = ["1MiB", "12MiB", "32MiB"]
FAMILIES = {
    "Copies": [
        f"copy.{kind}_{{}}.{way}" for kind in ("pinned", "pageable") for way in ("in", "out")
    ],
    "Mapped memory": ["mapped.{}.read", "mapped.{}.write"],
    "Managed memory at first touch": ["managed.{}.first_read", "managed.{}.first_write_of_new"],
    "A prefetch, and the kernel after it": [
        "managed.{}.prefetch_and_read",
        "managed.{}.queued_read_after_prefetch",
    ],
}


def figures_of(lines: list[str]) -> dict[str, float]:
    return {name: float(value) for name, value, *_ in map(str.split, lines)}


def compare(gpu: str) -> None:
    simulated = figures_of(COMPARISON.simulate(gpu, "--", runs.PROGRAMS / "links_micro", "", 1))
    lines = (runs.ROOT / "calibrate" / "measured" / f"{gpu}.txt").read_text().splitlines()
    measured = figures_of([line for line in lines if line.split()[0] in simulated])
    groups = {
        title: [name.format(size) for name in names for size in SIZES]
        for title, names in FAMILIES.items()
    }
    shown = {name for names in groups.values() for name in names}
    groups["All else"] = [name for name in simulated if name not in shown]
    for title, names in groups.items():
        if chosen := [name for name in COMPARISON.chosen(names) if name in measured]:
            print_errors(title, [gpu], ((n, [simulated[n], measured[n]]) for n in chosen))


if __name__ == "__main__":
    compare("h100")
    compare("h200")
