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
PRODUCTS = """
f16,TN,1024,1024,1024,1  f16,NN,2048,2048,1024,1  bf16,TN,2304,1024,768,1  bf16,TN,768,1024,3072,1
bf16,NT,768,3072,1024,1  f16,TN,4096,1,4096,1     bf16,TN,4096,16,4096,1   f16,TN,512,512,64,48
f16,NN,1001,777,523,1    bf16,NT,256,256,16384,1  tf32,NN,1024,1024,1024,1 f32,NN,1024,1024,256,1
f32,TN,3072,64,768,1     f32,NN,128,128,64,96     f64,NN,512,512,512,1     f16,NN,4096,4096,4096,1
"""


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
    with tempfile.TemporaryDirectory() as folder:
        gemm_time = f"{folder}/gemm_time"
        subprocess.check_call(["nvcc", "-O2", HERE / "gemm_time.cu", "-lcublas", "-o", gemm_time])
        for library, command in (
            ("cublas", [gemm_time, *PRODUCTS.split()]),
            ("cudnn", [sys.executable, str(HERE / "convolution_time.py")]),
        ):
            theirs = times_of(command, "")
            ours = times_of(command, f"{standins}/lib{library}.so")
            for case, time in theirs.items():
                table.writerow([library, case, time, ours[case]])
                kind = " ".join(case.split()[:3]) if library == "cudnn" else "products"
                ratios[kind].append(ours[case] / time)
    for kind, each in ratios.items():
        spread = f"from {min(each):.2f} to {max(each):.2f}"
        print(f"{kind}: mean {statistics.mean(each):.2f} times, {spread}", file=sys.stderr)


if __name__ == "__main__":
    main()
