"""Measures what ten times the work costs in time and memory, and what threads cost tiny kernels."""

import runs

# The program's arguments, and then those for ten times the work.
CASES = {
    "blocks": ("1 8000", "1 80000"),
    "launches": ("10000 1", "100000 1"),
    "replays": ("10000 1 graph", "100000 1 graph"),
}


def run(arguments: str, mode: str, threads: int = 1) -> runs.Run:
    """The middle one of three runs."""
    three = [runs.run("scaling", arguments.split(), mode, threads, counts=False) for _ in range(3)]
    return sorted(three, key=lambda each: each.wall_seconds)[1]


def main() -> None:
    print("\nTen times the work, one thread")
    print(f"{'mode':12}{'more':10}{'s':>8}{'s after':>10}{'ratio':>8}{'MB':>8}{'MB after':>10}")
    for mode in runs.MODES:
        for name, sizes in CASES.items():
            before, after = (run(size, mode) for size in sizes)
            print(f"{mode:12}{name:10}{before.cpu_seconds:8.2f}{after.cpu_seconds:10.2f}", end="")
            print(f"{after.cpu_seconds / before.cpu_seconds:8.1f}", end="")
            print(f"{before.peak_mb:8.0f}{after.peak_mb:10.0f}")
    for mode in runs.MODES:
        one, eight = (run(CASES["launches"][0], mode, threads) for threads in (1, 8))
        ratio = eight.wall_seconds / one.wall_seconds
        print(f"Tiny kernels in {mode} mode take {ratio:.2f} times as long with eight threads")


if __name__ == "__main__":
    main()
