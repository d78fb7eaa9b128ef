"""Compares simulated cycles and counters with those measured on an H100.

Arguments go to `warpsim run`, so `--set KEY=VALUE` shows what a change does.
"""

import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import runs

# The measured column for each of the simulator's counters.
COUNTERS = {
    "issued": ("issued_warp_instructions", "sass_warp_instructions"),
    "L1 reads": ("l1.load_sectors", "l1_global_load_sectors"),
    "L2 reads": ("l2.read_sectors", "l2_read_sectors_from_sm"),
    "DRAM reads": ("dram.read_bytes", "dram_read_bytes"),
}


def launches(table: str) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
    """Each measured launch, with the simulated one."""
    rows = runs.read_table(f"h100-{table}.csv")
    programs = sorted({row["program"] for row in rows})
    with ThreadPoolExecutor(2) as pool:
        done = pool.map(
            lambda name: runs.run(name, "default", "--cold-caches", *sys.argv[1:]), programs
        )
        simulated = dict(zip(programs, done, strict=True))
    for row in rows:
        yield row, simulated[row["program"]].kernels[int(row["launch"])]


def error_text(simulated: int, measured: int) -> str:
    return f"{simulated / measured - 1:+.0%}" if measured else "-"


def compare(table: str, *, shows_launches: bool) -> None:
    print(f"\nAccuracy, {table}: default sizes, cold caches, against a real H100")
    if shows_launches:
        print(f"{'kernel':24}{'measured':>10}{'simulated':>10}{'error':>8}", end="")
        print("".join(f"{name:>12}" for name in COUNTERS))
    errors = []
    for row, kernel in launches(table):
        measured = int(row["cycles_cold"])
        errors.append(abs(kernel["cycles"] / measured - 1))
        line = f"{row['kernel']:24}{measured:10}{kernel['cycles']:10}"
        line += f"{error_text(kernel['cycles'], measured):>8}"
        for counter, column in COUNTERS.values():
            line += f"{error_text(kernel['counters'][counter], int(row[column])):>12}"
        if shows_launches:
            print(line)
    print(f"Cycle error over {len(errors)} launches: mean {statistics.mean(errors):.1%}, ", end="")
    print(f"largest {max(errors):.1%}")


def main() -> None:
    compare("workloads", shows_launches=True)
    compare("varied", shows_launches=True)
    # These test the model only as long as nobody works from their errors.
    compare("set-aside", shows_launches=False)


if __name__ == "__main__":
    main()
