"""What the benchmarks that compare simulated with real times share."""

import argparse
import re
import statistics
import subprocess
from collections.abc import Iterable

import runs


class Comparison:
    """Reads the command line. What it does not know, such as `--set`, goes to each run."""

    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
        parser.add_argument("--only", default="", metavar="REGEX", help="the cases to run")
        known, self.options = parser.parse_known_args()
        self.only = re.compile(known.only)

    def chosen(self, names: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if self.only.search(name)]

    def simulate(self, gpu: str, *arguments: object) -> list[str]:
        """The lines that `warpsim run ARGUMENTS` prints."""
        command = [runs.WARPSIM, "run", "--quiet", "--gpu", gpu, *self.options, *arguments]
        return subprocess.check_output(list(map(str, command)), text=True).splitlines()


def print_errors(
    title: str, references: list[str], rows: Iterable[tuple[str, list[float]]]
) -> None:
    """Each row has a name, and then the simulated value followed by each reference's."""
    print(f"\n{title}\n{'':42}{'simulated':>10}" + "".join(f"{name:>20}" for name in references))
    errors = []
    for name, (simulated, *measured) in rows:
        errors.append([abs(simulated / value - 1) for value in measured])
        cells = "".join(f"{value:11.6g}{simulated / value - 1:+9.1%}" for value in measured)
        print(f"{name:42}{simulated:10.6g}{cells}", flush=True)
    columns = list(zip(*errors, strict=True))
    print(f"{f'mean error of {len(errors)}':52}", end="")
    print("".join(f"{statistics.mean(column):20.1%}" for column in columns))
    print(f"{'largest':52}" + "".join(f"{max(column):20.1%}" for column in columns))
