"""Builds and runs the microbenchmarks, and reads what they print."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = ["pipes", "operands", "shared", "control", "scheduler", "textures", "l1", "widths", "l2"]
PROGRAMS += ["dram", "interference", "merging", "blocks", "launch", "sequences", "overlap"]
PROGRAMS += ["hints", "links", "translation"]
AMPERE_PROGRAMS = ["tensor", "clocks"]
HOPPER_PROGRAMS = ["hopper", "tma", "warpgroup"]

# Each of their figures takes a second of the GPU's time, which is too long for a simulator.
POWER_PROGRAMS = ["power_cores", "power_memory"]
AMPERE_POWER_PROGRAMS = ["power_tensor"]

# Each figure's value and unit, by name.
Measurements = dict[str, tuple[str, str]]


class CalibrationError(Exception):
    """Its text is for the user."""


def parse(text: str, source: str) -> Measurements:
    """A line is a name, a value and perhaps a unit, with two or more spaces between them."""
    figures: Measurements = {}
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        fields = [field.strip() for field in line.replace("\t", "  ").split("  ") if field.strip()]
        if len(fields) not in (2, 3):
            raise CalibrationError(f"{source}:{number}: expected a name, a value and a unit")
        figures[fields[0]] = (fields[1], "".join(fields[2:]))
    return figures


def text_of(figures: Measurements) -> str:
    lines = (f"{name:44}  {value:>14}  {unit}" for name, (value, unit) in figures.items())
    return "".join(line.rstrip() + "\n" for line in lines)


def output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        raise CalibrationError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise CalibrationError(f"{Path(command[0]).name} failed: {done.stderr or done.stdout}")
    return done.stdout


def build(name: str, folder: Path, target: str) -> str:
    program = str(folder / name)
    code = f"-gencode=arch=compute_{target},code=[sm_{target},compute_{target}]"
    flags = ["-std=c++17", "-O3", "-cudart", "shared", code, "-ldl"]
    output_of(["nvcc", *flags, str(HERE / f"{name}.cu"), "-o", program])
    return program


def counted_units(launch: str) -> Measurements:
    """What only Nsight Compute can tell. Each unit counts the cycles of one empty kernel."""
    metrics = [
        f"{unit}__cycles_elapsed.{how}" for unit in ("gpc", "lts", "dram") for how in ("sum", "avg")
    ]
    command = ["ncu", "--clock-control", "none", "--launch-count", "1", "--csv", "--page", "raw"]
    command += ["--print-units", "base", "--metrics", ",".join(metrics), launch, "no figure"]
    lines = [line for line in output_of(command).splitlines() if line.startswith('"')]
    row = list(csv.DictReader(lines))[-1]
    gpc_sum, gpc, lts_sum, lts, dram_sum, dram = (float(row[m].replace(",", "")) for m in metrics)
    return {
        "counted.empty_kernel": (f"{gpc:.0f}", "cycles"),
        "counted.groups": (f"{gpc_sum / gpc:.0f}", "groups of SMs"),
        "counted.l2_slices": (f"{lts_sum / lts:.0f}", "slices"),
        "counted.l2_clock": (f"{lts / gpc:.3f}", "of the SM clock"),
        "counted.dram_units": (f"{dram_sum / dram:.0f}", "channels"),
    }


def describe_device(folder: Path, allows_simulated: bool) -> Measurements:
    try:
        figures = parse(output_of([build("device", folder, "75")]), "device")
    except CalibrationError as error:
        raise CalibrationError(f"it needs nvcc and an NVIDIA GPU, but {error}") from error
    if figures["simulated"][0] == "1" and not allows_simulated:
        raise CalibrationError("this GPU is simulated; --allow-simulated measures it all the same")
    return figures


def measure(allows_simulated: bool) -> Measurements:
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(name)
        figures = describe_device(folder, allows_simulated)
        is_simulated = figures["simulated"][0] == "1"
        target = figures["device.compute_capability"][0].replace(".", "").replace("90", "90a")
        names = PROGRAMS + (AMPERE_PROGRAMS if target != "75" else [])
        names += HOPPER_PROGRAMS if target == "90a" else []
        if not is_simulated:
            names = POWER_PROGRAMS + (AMPERE_POWER_PROGRAMS if target != "75" else []) + names
        programs = list(pool.map(lambda each: build(each, folder, target), names))
        for program in programs:
            print(f"Measuring {Path(program).name}", file=sys.stderr)
            figures |= parse(output_of([program, "", "2" if is_simulated else "5"]), program)
        if shutil.which("ncu") and not is_simulated:
            try:
                figures |= counted_units(str(folder / "launch"))
            except CalibrationError as error:
                print(f"Warning: some values are estimates, since {error}", file=sys.stderr)
    return figures
