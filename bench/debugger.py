"""Times the workloads under warpsim debug, side by side with warpsim run on one thread."""

from statistics import geometric_mean, median

import runs

REPEATS = 3
# The options of each command, and the workload's arguments.
MODES = {
    "functional": (["--functional"], [], []),
    "timing": ([], ["--timing"], ["small"]),
}


def ratio(workload: str, mode: str) -> float:
    of_run, of_debug, arguments = MODES[mode]
    rest = ["--quiet", "--", str(runs.PROGRAMS / workload), *arguments]
    plain = [str(runs.WARPSIM), "run", "--threads", "1", *of_run, *rest]
    debugged = [str(runs.WARPSIM), "debug", "--batch", "--ex", "run", *of_debug, *rest]
    return median(
        runs.measure(debugged)[0].wall_seconds / runs.measure(plain)[0].wall_seconds
        for _ in range(REPEATS)
    )


def main() -> None:
    print(f"{'Workload':16}" + "".join(f"{mode:>12}" for mode in MODES))
    rows = []
    for source in sorted((runs.ROOT / "bench" / "workloads").glob("*.cu")):
        rows.append([ratio(source.stem, mode) for mode in MODES])
        print(f"{source.stem:16}" + "".join(f"{each:12.1f}" for each in rows[-1]), flush=True)
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"{'Geometric mean':16}" + "".join(f"{each:12.1f}" for each in means))


if __name__ == "__main__":
    main()
