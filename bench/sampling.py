"""Compares --sample with full timing, on iterative programs and on models.

Both runs are on one thread and write statistics. Time is that of all kernels, and span is from the
first one's start to the last one's end. The gain is in wall time, for a model without its loading.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass

import runs
from comparison import Comparison

COMPARISON = Comparison(__doc__)
PROGRAMS = sorted(source.stem for source in (runs.ROOT / "bench/iterative").glob("*.cu"))
MODELS = ["bert", "resnet", "t5", "vit"]


@dataclass
class Timed:
    cycles: int
    span: int
    uncertainty: int
    launches: int
    timed_launches: int
    seconds: float
    output: str


def simulate(command: list[object], *options: str) -> Timed:
    with tempfile.NamedTemporaryFile("r") as stats:
        start = time.perf_counter()
        [output] = COMPARISON.simulate(
            "h100", "--threads", 1, "--stats", stats.name, *options, "--", *command
        )
        seconds = time.perf_counter() - start
        kernels = runs.kernels_in(stats)
    end = max(kernel["start_cycle"] + kernel["cycles"] for kernel in kernels)
    return Timed(
        sum(kernel["cycles"] for kernel in kernels),
        end - kernels[0]["start_cycle"],
        sum(kernel.get("cycles_uncertainty", 0) for kernel in kernels),
        len(kernels),
        sum(
            kernel.get("estimated_from", kernel["launch"]) == kernel["launch"] for kernel in kernels
        ),
        seconds,
        output,
    )


def pairs() -> Iterator[tuple[str, Timed, Timed]]:
    for name in COMPARISON.chosen(PROGRAMS):
        full, sampled = (simulate([runs.PROGRAMS / name], *more) for more in ([], ["--sample"]))
        if sampled.output != full.output:
            sys.exit(f"{name} has other results with --sample")
        yield name, full, sampled
    for name in COMPARISON.chosen(MODELS):
        command: list[object] = [
            runs.pytorch_python("h100"),
            "-B",
            runs.ROOT / "bench/models/pretrained.py",
            name,
        ]
        # This fills the cache of compiled kernels for both.
        COMPARISON.simulate("h100", "--functional", "--", *command)
        full, sampled = (simulate(command, *more) for more in ([], ["--sample"]))
        full.seconds, sampled.seconds = float(full.output), float(sampled.output)
        yield name, full, sampled


def main() -> None:
    print(
        f"\n{'--sample':16}{'launches':>9}{'timed':>7}{'time':>8}{'span':>8}{'doubt':>7}{'gain':>7}"
    )
    errors, gains = [], []
    for name, full, sampled in pairs():
        time_error, span_error = sampled.cycles / full.cycles - 1, sampled.span / full.span - 1
        errors.append(max(abs(time_error), abs(span_error)))
        gains.append(full.seconds / sampled.seconds)
        print(
            f"{name:16}{full.launches:9}{sampled.timed_launches:7}{time_error:+8.1%}"
            f"{span_error:+8.1%}{sampled.uncertainty / sampled.cycles:7.1%}{gains[-1]:7.1f}",
            flush=True,
        )
    print(f"the larger error: {statistics.mean(errors):.1%} on average, {max(errors):.1%} at worst")
    print(f"gain: {statistics.geometric_mean(gains):.1f} on average, {min(gains):.1f} at least")


if __name__ == "__main__":
    main()
