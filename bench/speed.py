"""Measures speed against GPGPU-Sim's stated times, start-up time and memory."""

import re
import statistics
from pathlib import Path

import runs

REPEATS = 3


def processor() -> dict[str, str]:
    pairs = re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return dict(pairs)


def baseline_column() -> str:
    cpu = processor()
    is_skylake = (cpu.get("cpu family"), cpu.get("model")) == ("6", "85")
    return "cpu_seconds_skylake" if is_skylake else "cpu_seconds_zen5"


def options_of(mode: str) -> list[str]:
    return ["--functional"] if mode == "functional" else []


def compare_with_baseline(mode: str) -> None:
    column = baseline_column()
    print(f"\nSpeed in {mode} mode, one thread, against GPGPU-Sim's {column}")
    print(f"{'program':16}{'size':10}{'GPGPU-Sim s':>12}{'warpsim s':>12}{'ratio':>8}")
    ratios = []
    for row in runs.read_table("gpgpusim.csv"):
        if row["mode"] != mode or row["outcome"] != "PASS":
            continue
        seconds = statistics.median(
            runs.run(row["program"], row["size"], *options_of(mode)).cpu_seconds
            for _ in range(REPEATS)
        )
        ratios.append(float(row[column]) / seconds)
        print(
            f"{row['program']:16}{row['size']:10}{row[column]:>12}{seconds:12.3f}{ratios[-1]:8.0f}"
        )
    print(
        f"Ratio: geometric mean {statistics.geometric_mean(ratios):.0f}, smallest {min(ratios):.0f}"
    )


def measure_default_sizes() -> None:
    print("\nDefault sizes: million PTX warp instructions a second, and peak memory")
    print(f"{'program':16}{'functional':>12}{'timing':>10}", end="")
    print(f"{'own MB':>10}{'functional +MB':>16}{'timing +MB':>12}")
    rates: dict[str, list[float]] = {"functional": [], "timing": []}
    most_added = 0.0
    for program in sorted({row["program"] for row in runs.read_table("gpgpusim.csv")}):
        own = runs.allocated_mb(program)
        added = []
        for mode, mode_rates in rates.items():
            run = runs.run(program, "default", *options_of(mode))
            instructions = sum(kernel["ptx_warp_instructions"] for kernel in run.kernels)
            mode_rates.append(
                instructions / sum(kernel["host_seconds"] for kernel in run.kernels) / 1e6
            )
            added.append(run.peak_mb - own)
        most_added = max(most_added, *added)
        print(f"{program:16}{rates['functional'][-1]:12.1f}{rates['timing'][-1]:10.1f}", end="")
        print(f"{own:10.0f}{added[0]:16.0f}{added[1]:12.0f}")
    for mode, mode_rates in rates.items():
        print(f"Rate in {mode} mode: geometric mean {statistics.geometric_mean(mode_rates):.1f}")
    print(f"Memory added to what a workload allocates: at most {most_added:.0f} MB")


def main() -> None:
    cpu = processor()
    print(f"Processor: {cpu.get('model name')}, ", end="")
    print(f"family {cpu.get('cpu family')}, model {cpu.get('model')}")
    compare_with_baseline("timing")
    compare_with_baseline("functional")
    measure_default_sizes()
    seconds = statistics.median(
        runs.run("empty_kernel", "default").wall_seconds for _ in range(REPEATS)
    )
    print(f"\nA program with one empty kernel, in timing mode: {seconds:.3f} s")


if __name__ == "__main__":
    main()
