"""Times --sanitize race on the workloads, side by side with a plain functional run."""

import os
from statistics import geometric_mean, median

import runs

REPEATS = 3
# It has a race, and so fails under the sanitizer.
RACY = "bfs"


def measure(workload: str, options: list[str]) -> runs.Run:
    command = [str(runs.WARPSIM), "run", "--functional", "--quiet", *options]
    command += ["--", str(runs.PROGRAMS / workload)]
    if options and workload == RACY:
        command = ["sh", "-c", '"$@" 2>&1 | grep "race: kernel"', "sh", *command]
    return runs.measure(command)[0]


def main() -> None:
    print(f"Whole runs; the plain one has {len(os.sched_getaffinity(0))} threads.")
    print(f"{'Workload':16}{'time':>8}{'memory':>8}")
    times, memories = [], []
    for source in sorted((runs.ROOT / "bench" / "workloads").glob("*.cu")):
        pairs = [
            (measure(source.stem, []), measure(source.stem, ["--sanitize", "race"]))
            for _ in range(REPEATS)
        ]
        times.append(median(own.wall_seconds / plain.wall_seconds for plain, own in pairs))
        memories.append(median(own.peak_mb / plain.peak_mb for plain, own in pairs))
        print(f"{source.stem:16}{times[-1]:8.1f}{memories[-1]:8.1f}", flush=True)
    print(f"{'Geometric mean':16}{geometric_mean(times):8.1f}{geometric_mean(memories):8.1f}")


if __name__ == "__main__":
    main()
