"""Runs a workload under warpsim and measures the whole process."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "build" / "programs"


@dataclass
class Run:
    """What one process took, and the statistics of its kernels."""

    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    kernels: list[dict[str, Any]]


def read_table(name: str) -> list[dict[str, str]]:
    with (ROOT / "bench" / "data" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def run(program: str, size: str, *options: str) -> Run:
    """Ends the benchmark unless the program prints PASS."""
    with tempfile.NamedTemporaryFile("r") as stats, tempfile.TemporaryFile("w+") as output:
        command = [str(ROOT / "bin" / "warpsim"), "run", "--gpu", "h100", "--threads", "1"]
        command += ["--quiet", "--stats", stats.name, *options, "--", str(PROGRAMS / program)]
        command += ["small"] if size == "small" else []
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=output) as process:
            usage = os.wait4(process.pid, 0)[2]
        wall = time.perf_counter() - start
        output.seek(0)
        verdict = output.read()
        if verdict != f"{program}: PASS\n":
            sys.exit(f"{' '.join(command)} printed: {verdict}")
        records = [json.loads(line) for line in stats]
    kernels = [record for record in records if record["type"] == "kernel"]
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, kernels)


def allocated_mb(program: str) -> float:
    """The most that a workload itself holds at a time, on the host and on the GPU."""
    environment = {
        "LD_LIBRARY_PATH": str(ROOT / "lib"),
        "LD_PRELOAD": str(PROGRAMS / "liballocation_meter.so"),
        "WARPSIM_FUNCTIONAL": "1",
        "WARPSIM_GPU": "h100",
        "WARPSIM_QUIET": "1",
    }
    done = subprocess.run([PROGRAMS / program], env=environment, capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 2**20
