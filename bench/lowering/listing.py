"""A kernel as a list of machine instructions, whether ptxas or the lowering made it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

# Adds, moves and logic count as one pipe, since ptxas moves them between two to balance the load.
PIPES = (
    "fp32",
    "fp64",
    "fp16",
    "integer",
    "multiply",
    "special",
    "tensor",
    "constant",
    "memory",
    "control",
)


@dataclass
class Instruction:
    text: str
    line: int  # of the PTX
    pipes: list[str]  # one for each machine instruction that it stands for
    registers: frozenset[str] = frozenset()  # all that it names
    loaded: frozenset[str] = frozenset()  # those that it fills from global memory
    shared: frozenset[str] = frozenset()  # and from shared memory
    is_local: bool = False  # an access to local memory
    is_branch: bool = False
    target: int | None = None  # the index to which it branches


@dataclass
class Listing:
    code: list[Instruction] = field(default_factory=list)
    registers: int = 0
    has_spills: bool = False

    def loops(self) -> list[list[Instruction]]:
        """The innermost ones."""
        ends = {
            each.target: index
            for index, each in enumerate(self.code)
            if each.target is not None and each.target <= index
        }
        return [
            self.code[start : end + 1]
            for start, end in sorted(ends.items())
            if not any(start < other <= end for other in ends)
        ]


def by_pipe(code: Iterable[Instruction]) -> Counter[str]:
    return Counter(pipe for each in code for pipe in each.pipes)


def size(code: Iterable[Instruction]) -> int:
    return sum(len(each.pipes) for each in code)


def loads_in_flight(code: list[Instruction]) -> float:
    """Global loads for each wait on memory, if the code ran straight through. 0 without loads."""
    arrivals: dict[str, int] = {}
    now = last = loads = 0
    for each in code:
        now = max([now, *(arrivals.pop(name, 0) for name in each.registers)])
        if each.loaded:
            loads += 1
            last = now + 1
            arrivals.update(dict.fromkeys(each.loaded, last))
    return loads / max(last, 1)


def lead_of_shared_loads(code: list[Instruction]) -> float:
    """The median of the instructions from a load of shared memory to its first use, or 0."""
    started: dict[str, int] = {}
    leads: dict[int, int] = {}
    now = 0
    for each in code:
        for name in each.registers & started.keys():
            start = started.pop(name)
            leads.setdefault(start, now - start)
        started.update(dict.fromkeys(each.shared, now))
        now += len(each.pipes)
    return median(leads.values()) if leads else 0


def mean_run(code: list[Instruction], pipe: str) -> float:
    """The mean length of the runs of instructions on one pipe. 0 if there are none."""
    pipes = [each for instruction in code for each in instruction.pipes]
    starts = sum(now == pipe != before for before, now in pairwise(["", *pipes]))
    return pipes.count(pipe) / max(starts, 1)
