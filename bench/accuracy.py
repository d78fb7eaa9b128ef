"""Compares the simulator with real GPUs: launches, speed-ups and microbenchmarks.

Arguments go to each run, so `--set KEY=VALUE` shows what a change does.
"""

import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import runs

CALIBRATE = runs.ROOT / "calibrate"
# Two ways to compute the same.
VERSIONS = [
    ("transpose_naive", "transpose_padded"),
    ("reduce_strided", "reduce_sequential"),
    ("histogram_global", "histogram_shared"),
    ("spmv_thread_per_row", "spmv_warp_per_row"),
]
# These time the host, describe the GPU, or run for seconds, as do those of power.
NOT_COMPARED = {"clocks", "device", "launch", "links", "translation"}


def warpsim(command: str, *arguments: str) -> str:
    return subprocess.check_output([runs.WARPSIM, command, *sys.argv[1:], *arguments], text=True)


def correlate(gpu: str, table: str, *options: str) -> list[tuple[str, float]]:
    """Prints the comparison, and returns each kernel's simulated over its measured cycles."""
    measured = runs.ROOT / "bench" / "data" / f"{gpu}-{table}.csv"
    page = runs.ROOT / "build" / f"{gpu}-{table}.html"
    files = [f"--measured={measured}", f"--programs={runs.PROGRAMS}", f"-o{page}"]
    text = warpsim("correlate", "--gpu", gpu, *files, *options)
    print(f"\n{gpu}, {table}: default sizes, cold caches\n{text}", end="", flush=True)
    rows = [line.split() for line in text.splitlines()[1:-3]]
    return [(row[0], int(row[2]) / int(row[1])) for row in rows]


def compare_launches() -> None:
    h100, h200 = correlate("h100", "workloads"), correlate("h200", "workloads")
    for gpu, table in (("h100", "varied"), ("h200", "varied"), ("h200", "tensor")):
        correlate(gpu, table)
    # These test the model only as long as nobody works from their errors.
    for gpu, table in (("h100", "set-aside"), ("h200", "set-aside"), ("h200", "tensor-set-aside")):
        correlate(gpu, table, "--summary")

    print("\nError of the speed-up")
    ratios = dict(h100)
    for slow, fast in VERSIONS:
        print(f"{fast} over {slow}: {ratios[slow] / ratios[fast] - 1:+.1%}")
    errors = [abs(old / new - 1) for (_, old), (_, new) in zip(h100, h200, strict=True)]
    print(f"H200 over H100: mean {statistics.mean(errors):.1%}, largest {max(errors):.1%}")


def figures_of(text: str) -> dict[str, str]:
    return {name: value for name, value, *_ in map(str.split, text.splitlines())}


def simulate_microbenchmark(name: str) -> dict[str, str]:
    program = str(runs.PROGRAMS / f"{name}_micro")
    options = ["--gpu", "h100", "--quiet", "--threads", "1"]
    return figures_of(warpsim("run", *options, "--", program, "", "2"))


def compare_microbenchmarks() -> None:
    measured = figures_of((CALIBRATE / "measured" / "h100.txt").read_text())
    names = sorted({source.stem for source in CALIBRATE.glob("*.cu")} - NOT_COMPARED)
    names = [name for name in names if not name.startswith("power")]
    print("\nMicrobenchmarks that are more than 5% from the H100's figure")
    errors = []
    with ThreadPoolExecutor(2) as pool:
        for figures in pool.map(simulate_microbenchmark, names):
            for name in (name for name in figures if name in measured):
                # Only a share can be zero, and its error is then its own size.
                error = (float(figures[name]) - float(measured[name])) / (
                    float(measured[name]) or 1
                )
                errors.append(abs(error))
                if abs(error) > 0.05:
                    print(f"{name:44}{measured[name]:>10}{figures[name]:>10}{error:+8.0%}")
    print(f"Within 5%: {sum(error <= 0.05 for error in errors)} of {len(errors)}. ", end="")
    print(f"Error: median {statistics.median(errors):.1%}, mean {statistics.mean(errors):.1%}")


if __name__ == "__main__":
    compare_launches()
    compare_microbenchmarks()
