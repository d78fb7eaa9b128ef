"""Measures workloads on a real GPU, with nvcc and Nsight Compute.

Usage: measure.py OUTPUT.csv SOURCE.cu...
"""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CYCLES = "gpc__cycles_elapsed.max"
READINGS = 3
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
    program = folder / source.stem
    flags = ["-std=c++17", "-O3", "-arch=sm_90", "-cudart", "shared"]
    subprocess.run(["nvcc", *flags, str(source), "-o", str(program)], check=True)
    return program


def profile(program: Path, metrics: list[str]) -> list[dict[str, str]]:
    """One row for each launch, with caches flushed before it."""
    command = ["ncu", "--clock-control", "none", "--cache-control", "all", "--csv", "--page", "raw"]
    command += ["--print-units", "base", "--print-kernel-base", "function"]
    command += ["--metrics", ",".join(metrics), str(program)]
    environment = os.environ | {"CUDA_MODULE_LOADING": "EAGER"}
    output = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    if f"{program.name}: PASS" not in output:
        sys.exit(f"{program.name} did not pass:\n{output}")
    rows = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))
    return rows[1:]  # the first holds the units


def number(row: dict[str, str], metric: str) -> int:
    return round(float(row[metric].replace(",", "")))


def measure(program: Path) -> list[list[object]]:
    readings = [profile(program, [CYCLES]) for _ in range(READINGS)]
    table: list[list[object]] = []
    for launch, counted in enumerate(profile(program, list(COUNTERS.values()))):
        cycles = [number(reading[launch], CYCLES) for reading in readings]
        median = statistics.median(cycles)
        spread = f"{100 * (max(cycles) - min(cycles)) / median:.1f}"
        counters = [number(counted, metric) for metric in COUNTERS.values()]
        table.append([program.name, launch, counted["Kernel Name"], median, spread, *counters])
    return table


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with (
        tempfile.TemporaryDirectory() as folder,
        open(sys.argv[1], "w", newline="", buffering=1) as file,
    ):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            programs = list(pool.map(lambda name: build(Path(name), Path(folder)), sys.argv[2:]))
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["program", "launch", "kernel", "cycles_cold", "spread_percent", *COUNTERS])
        for program in programs:
            writer.writerows(measure(program))


if __name__ == "__main__":
    main()
