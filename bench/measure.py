"""Measures workloads on a real GPU, with nvcc and Nsight Compute."""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CYCLES = "gpc__cycles_elapsed.max"
NANOSECONDS = "gpu__time_duration.sum"
# The SMs' clock falls under load, and L2 has a clock of its own.
L2_CYCLES, SM_CYCLES = "lts__cycles_elapsed.avg", "gpc__cycles_elapsed.avg"
READINGS = 3
TIMES = ["cycles_cold", "spread_percent", "ns_cold", "l2_clock_ratio"]
# Nsight Compute's metric for each column.
COUNTERS = {
    "sass_warp_instructions": "smsp__inst_executed.sum",
    "registers": "launch__registers_per_thread",
    "l1_global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1_global_load_hits": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
    "l1_global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l2_read_sectors_from_sm": "lts__t_sectors_srcunit_tex_op_read.sum",
    "l2_read_hits_from_sm": "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum",
    "sm_active_cycles_max": "sm__cycles_active.max",
}


def build(source: Path, folder: Path) -> Path:
    if source.suffix != ".cu":
        return source.resolve()
    program = folder / source.stem
    flags = ["-std=c++17", "-O3", "-arch=sm_90", "-cudart", "shared"]
    subprocess.run(["nvcc", *flags, str(source), "-o", str(program)], check=True)
    return program


def profile(program: Path, arguments: str, metrics: list[str]) -> list[dict[str, str]]:
    """One row for each launch, with caches flushed before it."""
    command = ["ncu", "--clock-control", "none", "--cache-control", "all", "--csv", "--page", "raw"]
    command += ["--print-units", "base", "--print-kernel-base", "function"]
    command += ["--metrics", ",".join(metrics), str(program), *arguments.split()]
    environment = os.environ | {"CUDA_MODULE_LOADING": "EAGER"}
    output = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    if f"{program.name}: PASS" not in output:
        sys.exit(f"{program.name} did not pass:\n{output}")
    rows = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))
    return rows[1:]  # the first holds the units


def number(row: dict[str, str], metric: str) -> int:
    return round(float(row[metric].replace(",", "")))


def times_of(readings: tuple[dict[str, str], ...]) -> list[object]:
    """The columns of TIMES for one launch."""
    cycles = [number(reading, CYCLES) for reading in readings]
    median = statistics.median(cycles)
    spread = 100 * (max(cycles) - min(cycles)) / median
    nanoseconds = statistics.median(number(reading, NANOSECONDS) for reading in readings)
    ratio = statistics.median(number(r, L2_CYCLES) / number(r, SM_CYCLES) for r in readings)
    return [median, f"{spread:.1f}", nanoseconds, f"{ratio:.3f}"]


def measure(program: Path, arguments: str) -> list[list[object]]:
    clocks = [CYCLES, NANOSECONDS, L2_CYCLES, SM_CYCLES]
    runs = [profile(program, arguments, clocks) for _ in range(READINGS)]
    runs.append(profile(program, arguments, list(COUNTERS.values())))
    table: list[list[object]] = []
    for launch, rows in enumerate(zip(*runs, strict=True)):
        counters = [number(rows[-1], metric) for metric in COUNTERS.values()]
        kernel = rows[-1]["Kernel Name"]
        table.append([program.name, arguments, launch, kernel, *times_of(rows[:-1]), *counters])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the table to write")
    parser.add_argument("programs", nargs="+", type=Path, help="built, or as a .cu file")
    parser.add_argument("--arguments", default="", help="for each program")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        open(options.output, "w", newline="", buffering=1) as file,
    ):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            programs = list(pool.map(lambda name: build(name, Path(folder)), options.programs))
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["program", "arguments", "launch", "kernel", *TIMES, *COUNTERS])
        for program in programs:
            writer.writerows(measure(program, options.arguments))


if __name__ == "__main__":
    main()
