"""Finds ptxas's thresholds and the lowering's, by the experiments of experiments.py."""

import argparse
import sys
from itertools import groupby

from experiments import EXPERIMENTS, Experiment
from modules import sample
from pairs import ARCHITECTURES, module_of, pairs_of
from snippets import kernel
from toolkit import ToolError, run_script


def ranges(answers: dict[int, object]) -> str:
    """Such as "1-19: 4, 20-60: 1"."""
    parts = []
    for answer, group in groupby(answers, answers.get):
        first, *rest = group
        parts.append(f"{first}{f'-{rest[-1]}' if rest else ''}: {answer}")
    return ", ".join(parts)


def run(experiment: Experiment, gpu: str) -> tuple[int, int]:
    """Prints what each side did, and returns for how many values they agree, and of how many."""
    kernels = [kernel(f"n{n}", experiment.body(n)) for n in experiment.values]
    ptx = sample(module_of(kernels, gpu), len(kernels), sys.maxsize)
    try:
        found = pairs_of(ptx, gpu)
    except ToolError:  # ptxas 13.0 crashes on some small kernels when it makes line tables
        found = pairs_of(ptx, gpu, with_lines=False)
    pairs = {pair.name: pair for pair in found}
    if len(pairs) != len(kernels):
        raise ToolError(f"warpsim cannot lower the kernels of {experiment.name}")
    theirs = {n: experiment.observe(pairs[f"n{n}"].theirs, n) for n in experiment.values}
    ours = {n: experiment.observe(pairs[f"n{n}"].ours, n) for n in experiment.values}
    print(f"{experiment.name}: {experiment.question}")
    if ours == theirs:
        print(f"  both   {ranges(theirs)}")
    else:
        print(f"  ptxas  {ranges(theirs)}\n  ours   {ranges(ours)}")
    return sum(ours[n] == theirs[n] for n in theirs), len(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("start", nargs="?", default="", help="of the names of those to run")
    parser.add_argument("--gpu", default="h100", choices=ARCHITECTURES)
    arguments = parser.parse_args()
    chosen = [each for each in EXPERIMENTS if each.name.startswith(arguments.start)]
    if not chosen:
        sys.exit(f"The experiments are {', '.join(each.name for each in EXPERIMENTS)}")
    agreed, tried = map(sum, zip(*(run(each, arguments.gpu) for each in chosen), strict=True))
    print(f"The lowering does as ptxas in {agreed} of {tried} kernels")


if __name__ == "__main__":
    run_script(main)
