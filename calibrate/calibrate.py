"""Measures this machine's GPU and writes its config for warpsim.

This folder needs only Python 3.9 and nvcc, so it can be copied to a machine that has nothing else
of warpsim. With Nsight Compute's ncu it also counts L2's slices and the cycles of a launch.
"""

import argparse
import os
import re
import sys
from pathlib import Path

import energies
import keys
import measurements
from figures import Figures
from measurements import CalibrationError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the config to write")
    parser.add_argument("--figures", type=Path, help="also writes what was measured here")
    parser.add_argument("--from", dest="source", type=Path, help="takes such figures, and no GPU")
    parser.add_argument("--allow-simulated", action="store_true", help="measures a simulated GPU")
    return parser.parse_args()


def check_output(path: Path, sign_of_kind: str, others: list[Path]) -> None:
    """It may replace only a file of its own kind, which the command does not use otherwise."""
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CalibrationError(f"cannot write {path}")
    for other in others:
        both_exist = path.exists() and other.exists()
        if path.samefile(other) if both_exist else path.resolve() == other.resolve():
            raise CalibrationError(f"{path} would overwrite {other}, which this command also uses")
    text = path.read_text(errors="replace") if path.is_file() else ""
    if text and not re.search(sign_of_kind, text, re.MULTILINE | re.IGNORECASE):
        raise CalibrationError(f"{path} is a file of another kind; remove it, or choose another")


def calibrate(arguments: argparse.Namespace) -> None:
    sources = [arguments.source] if arguments.source else []
    saved = [arguments.figures] if arguments.figures else []
    check_output(arguments.output, r"^\W*\[(device|sm)\]", saved + sources)
    if arguments.figures:
        check_output(arguments.figures, r"^\W*device\.name\s\s", sources)
    if arguments.source:
        text = arguments.source.read_text(encoding="utf-8-sig", errors="replace")
        figures = measurements.parse(text, str(arguments.source))
    else:
        figures = measurements.measure(arguments.allow_simulated)
    if arguments.figures:
        arguments.figures.write_text(measurements.text_of(figures))
    arguments.output.write_text(keys.config_text(figures))
    if not energies.are_measured(Figures(figures)):
        print(f"Warning: {energies.MISSING}", file=sys.stderr)


if __name__ == "__main__":
    try:
        calibrate(parse_arguments())
    except (CalibrationError, OSError) as problem:
        sys.exit(f"warpsim: error: cannot calibrate: {str(problem).strip()}")
