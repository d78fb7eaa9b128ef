"""Compares the lowering with what ptxas makes of the same PTX. docs/lowering.md explains it."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from listing import PIPES, by_pipe, lead_of_shared_loads, loads_in_flight, mean_run, size
from modules import modules_in, rank, sample
from pairs import ARCHITECTURES, Pair, pairs_of
from toolkit import ROOT, ToolError, run_script

HELD_OUT = 4  # one module in so many
FEWEST = 10  # instructions of a kernel; PyTorch has stubs that only print
FEWEST_FOR_RUNS = 8  # instructions on a pipe


class Errors:
    """The relative errors of each measure, with the kernels that they belong to."""

    def __init__(self) -> None:
        self.measures: dict[str, list[tuple[float, str]]] = defaultdict(list)
        self.pipes: dict[str, list[float]] = defaultdict(list)  # as shares of a loop
        self.loops: Counter[str] = Counter()
        self.opcodes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def note(self, measure: str, pair: Pair, ours: float, theirs: float) -> None:
        if theirs:
            self.measures[measure].append((ours / theirs - 1, pair.name))

    def add(self, pair: Pair) -> None:
        ours, theirs = pair.ours.code, pair.theirs.code
        if size(theirs) < FEWEST:
            return
        self.note("instructions of a kernel", pair, size(ours), size(theirs))
        self.note("loads in flight in a kernel", pair, *map(loads_in_flight, (ours, theirs)))
        self.note("registers", pair, pair.ours.registers, pair.theirs.registers)
        for pipe in "special", "tensor":
            if by_pipe(theirs)[pipe] >= FEWEST_FOR_RUNS:
                runs = mean_run(ours, pipe), mean_run(theirs, pipe)
                self.note(f"runs on the {pipe} pipe", pair, *runs)
        if pair.theirs.has_spills:
            accesses = [sum(each.is_local for each in code) for code in (ours, theirs)]
            self.note("local accesses, with spills", pair, *accesses)
        self.add_loops(pair)
        self.add_opcodes(pair)

    def add_loops(self, pair: Pair) -> None:
        loops, others = pair.loops()
        self.loops["on one side only"] += others
        for loop in loops:
            trips = loop.trips()
            if not 2 / 3 < trips < 3 / 2:
                self.loops["unrolled more" if trips > 1 else "unrolled less"] += 1
                self.note("unrolling", pair, trips, 1)
                continue
            self.loops["unrolled alike"] += 1
            self.note("unrolling", pair, 1, 1)
            self.note("instructions of a loop", pair, size(loop.ours), size(loop.theirs))
            flights = map(loads_in_flight, (loop.ours, loop.theirs))
            self.note("loads in flight in a loop", pair, *flights)
            if by_pipe(loop.theirs)["tensor"]:
                leads = map(lead_of_shared_loads, (loop.ours, loop.theirs))
                self.note("lead of ldmatrix in a loop", pair, *leads)
            ours, theirs = by_pipe(loop.ours), by_pipe(loop.theirs)
            for pipe in PIPES:
                self.pipes[pipe].append((ours[pipe] - theirs[pipe]) / theirs.total())

    def add_opcodes(self, pair: Pair) -> None:
        """Each kernel weighs the same."""
        share = 1 / size(pair.theirs.code)
        for side, listing in ("ours", pair.ours), ("theirs", pair.theirs):
            for each in listing.code:
                found = re.match(r"[{ ]*(?:@\S+ )?([a-z][\w.:]*)", pair.ptx[each.line])
                opcode = found[1] if found else "(none)"
                self.opcodes[side][opcode] += len(each.pipes) * share

    def print_means(self, title: str) -> None:
        print(f"\n{title:<30}{'count':>7}{'mean':>9}{'median':>9}{'bias':>9}")
        for measure, rows in sorted(self.measures.items()):
            errors = [error for error, _ in rows]
            sizes = [abs(error) for error in errors]
            print(
                f"{measure:<30}{len(rows):>7}{mean(sizes):>9.1%}{median(sizes):>9.1%}"
                f"{mean(errors):>+9.1%}"
            )
        for pipe, errors in self.pipes.items():
            size_of_error = mean(map(abs, errors))
            print(f"{'  of a loop, on ' + pipe:<37}{size_of_error:>9.1%}{mean(errors):>+18.1%}")
        print("loops:", ", ".join(f"{count} {how}" for how, count in sorted(self.loops.items())))

    def print_worst(self, count: int) -> None:
        for measure, rows in sorted(self.measures.items()):
            worst = sorted(rows, key=lambda row: -abs(row[0]))[:count]
            print(f"\nThe worst in {measure}:")
            for error, name in worst:
                print(f"{error:>+9.0%}  {name[:88]}")
        ours, theirs = self.opcodes["ours"], self.opcodes["theirs"]
        kernels = len(self.measures["instructions of a kernel"])
        print("\nThe opcodes that differ most, as shares of a kernel: ours, and ptxas's")
        for opcode in sorted(ours | theirs, key=lambda o: -abs(ours[o] - theirs[o]))[: 4 * count]:
            print(f"{ours[opcode] / kernels:>9.2%}{theirs[opcode] / kernels:>9.2%}  {opcode}")


def print_lines(pair: Pair) -> None:
    """Each line of PTX on which the two differ, with what each made of it."""
    print(f"\n{pair.name}: {size(pair.ours.code)} against {size(pair.theirs.code)}")
    for line, text in enumerate(pair.ptx):
        ours = [pipe for each in pair.ours.code if each.line == line for pipe in each.pipes]
        theirs = [each.text for each in pair.theirs.code if each.line == line and each.pipes]
        if len(ours) != len(theirs):
            print(f"{line:>6} {text}\n         ours: {' '.join(ours)}")
            print(f"         ptxas: {'; '.join(theirs)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, help="PTX files, folders of them, programs or libraries")
    add("--gpu", default="h100", choices=ARCHITECTURES)
    add("--most", type=int, default=100, help="kernels to take from each module")
    add("--longest", type=int, default=8000, help="lines of PTX in a kernel")
    add("--worst", type=int, default=3, help="kernels to name for each measure")
    add("--hold-out", action="store_true", help=f"only means for one module in {HELD_OUT}")
    add("--show", metavar="TEXT", help="the lines that differ in kernels whose name holds this")
    return parser.parse_args()


def own_programs() -> list[Path]:
    sources = [*ROOT.glob("bench/workloads/*.cu"), *ROOT.glob("bench/varied/*.cu")]
    return [ROOT / "build" / "programs" / source.stem for source in sorted(sources)]


def main() -> None:
    arguments = parse_arguments()
    studied, held_out = Errors(), Errors()
    for path in arguments.paths or own_programs():
        if not path.exists():
            sys.exit(f"There is no {path}")
        for module in modules_in(path):
            ptx = sample(module, arguments.most, arguments.longest)
            try:
                pairs = pairs_of(ptx, arguments.gpu) if ptx else []
            except ToolError as error:
                print(f"A module of {path} is left out. {error}", file=sys.stderr)
                continue
            is_held_out = arguments.hold_out and rank(ptx) % HELD_OUT == 0
            for pair in pairs:
                pair.drop_cold_code()
                (held_out if is_held_out else studied).add(pair)
                if arguments.show and arguments.show in pair.name and not is_held_out:
                    print_lines(pair)
    if not studied.measures and not held_out.measures:
        sys.exit("No kernel could be compared")
    if studied.measures:
        studied.print_means("Error against ptxas")
    if held_out.measures:
        held_out.print_means("Held out")
    if studied.measures and arguments.worst and not arguments.show:
        studied.print_worst(arguments.worst)


if __name__ == "__main__":
    run_script(main)
