"""Times the stand-ins beside NVIDIA's libraries on a real GPU: compare.py lib/standins >times.csv.

It needs nvcc, cuBLAS, and a PyTorch that uses cuDNN 9. The means go to standard error.
"""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
# Those of language models, and some that are thin, deep, batched or odd.
PRODUCTS = HERE.parent / "data" / "h200-gemm.csv"


def times_of(command: list[str], preloaded: str) -> dict[str, float]:
    """Reads lines that end in a time, and names each by the rest."""
    variables = {**os.environ, "REPLAYS": "41", "LD_PRELOAD": preloaded}
    lines = subprocess.check_output(command, env=variables, text=True).splitlines()
    return {" ".join(row[:-1]): float(row[-1]) for row in csv.reader(lines) if row[-1][0].isdigit()}


def main() -> None:
    standins = Path(sys.argv[1]).resolve()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["library", "case", "nvidia_microseconds", "standin_microseconds"])
    ratios = defaultdict(list)
    shapes = [row.rpartition(",")[0] for row in PRODUCTS.read_text().split()[1:]]
    preloaded = " ".join(f"{standins}/lib{name}.so" for name in ("cublas", "cublasLt", "cudnn"))
    with tempfile.TemporaryDirectory() as folder:
        gemm_time = f"{folder}/gemm_time"
        subprocess.check_call(["nvcc", "-O2", HERE / "gemm_time.cu", "-lcublas", "-o", gemm_time])
        for library, command in (
            ("cublas", [gemm_time, *shapes]),
            ("pytorch", [sys.executable, str(HERE.parent / "models" / "replay.py")]),
            ("cudnn", [sys.executable, str(HERE / "convolution_time.py")]),
        ):
            theirs = times_of(command, "")
            ours = times_of(command, preloaded)
            for case, time in theirs.items():
                table.writerow([library, case, time, ours[case]])
                kind = " ".join(case.split()[:3]) if library == "cudnn" else library
                ratios[kind].append(ours[case] / time)
    for kind, each in ratios.items():
        spread = f"from {min(each):.2f} to {max(each):.2f}"
        print(f"{kind}: mean {statistics.mean(each):.2f} times, {spread}", file=sys.stderr)


if __name__ == "__main__":
    main()
