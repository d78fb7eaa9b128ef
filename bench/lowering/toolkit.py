"""Runs NVIDIA's tools and warpsim."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The toolkit's smaller packages have no disassembler, so `make bench` gets one from PyPI.
PATH = [
    str(ROOT / "bin"),
    os.environ.get("PATH", ""),
    str(ROOT / "build/bench-packages/nvidia/cu13/bin"),
    "/usr/local/cuda/bin",
]


class ToolError(Exception):
    pass


def run_tool(name: str, *arguments: str, may_fail: bool = False) -> str:
    """What it printed, with its messages first."""
    program = shutil.which(name, path=os.pathsep.join(PATH))
    if program is None:
        sys.exit(f"There is no {name}. Run make and scripts/install_dependencies.sh bench.")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0 and not may_fail:
        raise ToolError(f"{name}: {done.stderr.strip()[-300:]}")
    return done.stderr + done.stdout


def run_script(main: Callable[[], None]) -> None:
    """Ends with one line if a tool fails, and quietly if the reader of the output has left."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        main()
    except ToolError as failure:
        sys.exit(str(failure))
