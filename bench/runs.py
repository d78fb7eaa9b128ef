"""Runs a workload under warpsim and measures the whole process."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "build" / "programs"
WARPSIM = Path(os.environ.get("BENCH_WARPSIM", ROOT / "bin" / "warpsim"))
# The build that was timed beside GPGPU-Sim, which scripts/build_reference.sh makes.
REFERENCE = ROOT / "build" / "reference" / "bin" / "warpsim"
MODES = {"timing": [], "functional": ["--functional"]}


@dataclass
class Run:
    """What one process took, and the statistics of its kernels."""

    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    kernels: list[dict[str, Any]]

    def total(self, field: str) -> float:
        return float(sum(kernel[field] for kernel in self.kernels))

    def rate(self) -> float:
        """Million PTX warp instructions a second, within kernels."""
        return self.total("ptx_warp_instructions") / self.total("host_seconds") / 1e6


def read_table(name: str) -> list[dict[str, str]]:
    with (ROOT / "bench" / "data" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def kernels_in(statistics: Iterable[str]) -> list[dict[str, Any]]:
    return [record for record in map(json.loads, statistics) if record["type"] == "kernel"]


def pytorch_python(gpu: str) -> Path:
    """Installs the PyTorch for that GPU, unless it is there."""
    folder = ROOT / "build" / "pytorch" / gpu
    subprocess.check_call([ROOT / "scripts" / "install_pytorch.sh", gpu, folder])
    return folder / "bin" / "python"


def measure(command: list[str]) -> tuple[Run, str]:
    """Also returns what it printed. Ends the benchmark if it fails."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    if status != 0:
        sys.exit(f"{' '.join(command)} failed, and printed: {printed}")
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, []), printed


def run(
    program: str,
    arguments: list[str],
    mode: str,
    threads: int = 1,
    *,
    counts: bool = True,
    options: Sequence[str] = (),
    warpsim: Path = WARPSIM,
) -> Run:
    """Ends the benchmark unless the program prints PASS. Without `counts` it has no statistics."""
    with tempfile.NamedTemporaryFile("r") as stats:
        command = [str(warpsim), "run", "--gpu", "h100", "--threads", str(threads), "--quiet"]
        command += [*MODES[mode], *options, *(["--stats", stats.name] if counts else [])]
        command += ["--", str(PROGRAMS / program), *arguments]
        measured, verdict = measure(command)
        if verdict != f"{program}: PASS\n":
            sys.exit(f"{' '.join(command)} printed: {verdict}")
        measured.kernels = kernels_in(stats)
    return measured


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
