"""Compares the simulated times of cuBLAS's products and of PyTorch's models with a real H200's.

The first reference is NVIDIA's libraries, and the second the stand-ins on the real GPU. The error
against the second is the simulator's alone.
"""

from collections.abc import Iterator

import runs
from comparison import Comparison, print_errors

COMPARISON = Comparison(__doc__)
REFERENCES = ["NVIDIA's", "stand-ins"]
MEASURED = runs.read_table("h200-libraries.csv")


def products() -> Iterator[tuple[str, list[float]]]:
    ours = {row["case"].replace(" ", ","): row["standin_microseconds"] for row in MEASURED}
    rows = [list(row.values()) for row in runs.read_table("h200-gemm.csv")]
    theirs = {",".join(row[:-1]): float(row[-1]) for row in rows}
    for shape in COMPARISON.chosen(theirs):
        line, _ = COMPARISON.simulate("h200", "--", runs.PROGRAMS / "gemm_time", shape)
        yield shape, [float(line.split(",")[-1]), theirs[shape], float(ours[shape])]


def models() -> Iterator[tuple[str, list[float]]]:
    rows = {row["case"]: row for row in MEASURED if row["library"] == "pytorch"}
    for name in COMPARISON.chosen(rows):
        command = [runs.pytorch_python("h100"), "-B", runs.ROOT / "bench/models/replay.py", name]
        _, line = COMPARISON.simulate("h200", "--profile-from-start", "off", "--", *command)
        real = [rows[name]["nvidia_microseconds"], rows[name]["standin_microseconds"]]
        yield name, [float(line.split(",")[-1]), *map(float, real)]


if __name__ == "__main__":
    print_errors("Microseconds of a product in a graph", REFERENCES, products())
    print_errors("Microseconds of a model as a graph", REFERENCES, models())
