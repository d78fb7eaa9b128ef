"""Compares launches with warm caches, which are the default, with real GPUs."""

import tempfile
from collections.abc import Callable, Iterator

import runs
from comparison import Comparison, print_errors

COMPARISON = Comparison(__doc__)


def steady_nanoseconds(program: str) -> list[float]:
    preload = f"LD_PRELOAD={runs.PROGRAMS / 'librepeat_launches.so'}"
    lines = COMPARISON.simulate("h200", "--", "env", preload, runs.PROGRAMS / program)
    return [float(line.split()[1]) for line in lines if line.startswith("steady")]


def warm_cycles(program: str) -> list[float]:
    with tempfile.NamedTemporaryFile("r") as stats:
        COMPARISON.simulate("h100", "--stats", stats.name, "--", runs.PROGRAMS / program)
        return [kernel["cycles"] for kernel in runs.kernels_in(stats)]


def launches(
    table: str, column: str, simulate: Callable[[str], list[float]]
) -> Iterator[tuple[str, list[float]]]:
    rows = runs.read_table(table)
    for program in COMPARISON.chosen(row["program"] for row in rows):
        simulated = simulate(program)
        for row in (row for row in rows if row["program"] == program):
            yield row["kernel"], [simulated[int(row["launch"])], float(row[column])]


if __name__ == "__main__":
    steady = launches("h200-steady.csv", "ns", steady_nanoseconds)
    print_errors("Nanoseconds of each launch, when repeated back to back", ["H200"], steady)
    once = launches("h100-workloads.csv", "cycles_warm", warm_cycles)
    print_errors("Cycles with the caches as the program left them", ["H100"], once)
