"""Times each way of using warpsim, side by side with the plainest way to do the same work."""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import runs

REPEATS = 3
# Each program's small and large size, and its ways. The first is the plain one.
PROGRAMS = {
    "calls": (
        (500, 10000),
        "runtime driver replays graph events copies malloc managed pool opencl",
    ),
    "fetches": ((96, 768), "loads index nearest linear colours volume mipmap cube surface"),
    "multiply": (
        (128, 512),
        "plain wmma-f16 wmma-s8 wmma-tf32 wmma-f64 cublas-f16 cublas-f32 cublas-f64",
    ),
    "passes": ((1 << 16, 1 << 22), "kernel stack copy fill cublas-axpy curand cufft cudnn"),
}
# The tools are tried on the plain ways. A path in them is relative to an empty folder.
TOOLS = {
    "statistics": ["--stats", "{}/stats.jsonl"],
    "report": ["--stats", "{}/stats.jsonl"],
    "trace": ["--trace", "{}/trace.json"],
    "memory": ["--sanitize", "memory"],
    "race": ["--sanitize", "race"],
    "capture": ["--capture", "{}/capture", "--time-launches", "0-9"],
}


def seconds(program: str, way: str, size: int, mode: str, tool: str = "") -> float:
    """The CPU time of one run, and of what the tool does after it."""
    with tempfile.TemporaryDirectory() as folder:
        options = [option.format(folder) for option in TOOLS.get(tool, [])]
        name = "opencl_calls" if way == "opencl" else program
        total = runs.run(name, [way, str(size)], mode, counts=False, options=options).cpu_seconds
        if tool == "report":
            command = [str(runs.WARPSIM), "report", options[1], "-o", str(Path(folder, "a.html"))]
            total += runs.measure(command)[0].cpu_seconds
    return total


def ratios(program: str, cases: list[tuple[str, str]], size: int, mode: str) -> list[float]:
    """Each way with its tool, over the first, from runs in turns."""
    rounds = [
        [seconds(program, way, size, mode, tool) for way, tool in cases] for _ in range(REPEATS)
    ]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    return [each / medians[0] for each in medians]


def print_table(title: str, rows: dict[str, list[float]]) -> None:
    columns = [f"{mode}, {size}" for mode in runs.MODES for size in ("small", "large")]
    print(f"\n{title:24}" + "".join(f"{column:>20}" for column in columns))
    for name, row in rows.items():
        print(f"{name:24}" + "".join(f"{value:20.2f}" for value in row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PROGRAMS, action="append", help="a program; may repeat")
    by_tool: dict[str, list[list[float]]] = {tool: [] for tool in TOOLS}
    for program in parser.parse_args().only or PROGRAMS:
        sizes, names = PROGRAMS[program]
        plain, *ways = names.split()
        cases = [(way, "") for way in (plain, *ways)] + [(plain, tool) for tool in TOOLS]
        columns = [ratios(program, cases, size, mode) for mode in runs.MODES for size in sizes]
        table = dict(
            zip([*ways, *TOOLS], map(list, list(zip(*columns, strict=True))[1:]), strict=True)
        )
        print_table(f"{program}, over {plain}", table)
        for tool, rows in by_tool.items():
            rows.append(table[tool])
    means = {
        tool: [geometric_mean(column) for column in zip(*rows, strict=True)]
        for tool, rows in by_tool.items()
    }
    print_table("Tools, geometric mean", means)


if __name__ == "__main__":
    main()
