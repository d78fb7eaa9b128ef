"""Measures speed against GPGPU-Sim's, speed with two threads, and memory."""

import re
from pathlib import Path
from statistics import geometric_mean, median

import runs

REPEATS = 3
ARGUMENTS = {"small": ["small"], "default": []}
# Products of halves, 2048 by 2048 by 1024: the program and its case.
PRODUCTS = {
    "CUTLASS, mma": ("cutlass_sm80", ["0"]),
    "CUTLASS, wgmma": ("cutlass_sm90", ["0"]),
    "Triton, cp.async": ("triton_cases", ["0"]),
    "Triton, TMA": ("triton_cases", ["2"]),
}


def processor() -> dict[str, str]:
    pairs = re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return dict(pairs)


def gain_over_reference(program: str, arguments: list[str], mode: str) -> float:
    """The reference build's CPU time over this one's, from runs in turns."""
    seconds: dict[Path, list[float]] = {runs.REFERENCE: [], runs.WARPSIM: []}
    for _ in range(REPEATS):
        for warpsim, times in seconds.items():
            run = runs.run(program, arguments, mode, counts=False, warpsim=warpsim)
            times.append(run.cpu_seconds)
    return median(seconds[runs.REFERENCE]) / median(seconds[runs.WARPSIM])


def compare_with_baseline(mode: str) -> None:
    print(f"\nSpeed in {mode} mode, one thread, as a multiple of GPGPU-Sim's")
    print(f"{'program':16}{'size':10}{'reference':>10}{'gain':>8}{'ratio':>8}")
    gains, ratios = [], []
    for row in runs.read_table("gpgpusim.csv"):
        if row["mode"] != mode:
            continue
        program, size = row["program"], row["size"]
        reference = float(row["gpgpusim_cpu_seconds"]) / float(row["reference_cpu_seconds"])
        gains.append(gain_over_reference(program, ARGUMENTS[size], mode))
        ratios.append(reference * gains[-1])
        print(f"{program:16}{size:10}{reference:10.0f}{gains[-1]:8.2f}{ratios[-1]:8.0f}")
    print(f"Gain over the reference build: geometric mean {geometric_mean(gains):.2f}")
    print(f"Ratio: geometric mean {geometric_mean(ratios):.0f}, smallest {min(ratios):.0f}")


def compare_with_reference(title: str, cases: dict[str, tuple[str, list[str]]], mode: str) -> None:
    print(f"\n{title} in {mode} mode, one thread: gain over the reference build")
    gains = []
    for name, (program, arguments) in cases.items():
        gains.append(gain_over_reference(program, arguments, mode))
        print(f"{name:20}{gains[-1]:8.2f}")
    print(f"{'geometric mean':20}{geometric_mean(gains):8.2f}")


def measure_rates(mode: str, own_mb: dict[str, float]) -> None:
    print(f"\nIn {mode} mode: million PTX warp instructions a second, and peak memory")
    titles = ["small", "default", "2 threads", "serial %", "added MB"]
    print(f"{'program':16}" + "".join(f"{title:>11}" for title in titles))
    rows = []
    for program, own in own_mb.items():
        one, two = (runs.run(program, [], mode, threads) for threads in (1, 2))
        serial = 1 - one.total("host_divisible_seconds") / one.total("host_seconds")
        small = runs.run(program, ["small"], mode).rate()
        rows.append([small, one.rate(), two.rate(), 100 * serial, one.peak_mb - own])
        print(f"{program:16}" + "".join(f"{value:11.1f}" for value in rows[-1]))
    smalls, ones, twos, serials, added = zip(*rows, strict=True)
    print(f"{'geometric mean':16}", end="")
    print("".join(f"{geometric_mean(column):11.1f}" for column in (smalls, ones, twos, serials)))
    gains = [two / one for one, two in zip(ones, twos, strict=True)]
    print(f"Two threads: {geometric_mean(gains):.2f} times one, and at least {min(gains):.2f}")
    for cores in (16, 64):
        gain = geometric_mean(100 / (serial + (100 - serial) / cores) for serial in serials)
        print(f"Predicted by Amdahl's law, not measured, for {cores} cores: {gain:.1f} times")
    print(f"Memory added to what a workload allocates: at most {max(added):.0f} MB")


def main() -> None:
    cpu = processor()
    print(f"Processor: {cpu.get('model name')}, ", end="")
    print(f"family {cpu.get('cpu family')}, model {cpu.get('model')}")
    programs = sorted(source.stem for source in (runs.ROOT / "bench" / "workloads").glob("*.cu"))
    own_mb = {program: runs.allocated_mb(program) for program in programs}
    for mode in runs.MODES:
        compare_with_baseline(mode)
        compare_with_reference("Default sizes", {name: (name, []) for name in programs}, mode)
        compare_with_reference("Tensor products", PRODUCTS, mode)
        measure_rates(mode, own_mb)
    seconds = median(runs.run("empty_kernel", [], "timing").wall_seconds for _ in range(REPEATS))
    print(f"\nA program with one empty kernel, in timing mode: {seconds:.3f} s")


if __name__ == "__main__":
    main()
