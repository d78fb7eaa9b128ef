"""Both forms of each kernel, side by side."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from listing import Instruction, Listing, size
from machine_code import assemble, disassemble
from micro_ops import lower

ARCHITECTURES = {"t4": 75, "a100": 80, "rtx3070": 86, "rtx4090": 89, "h100": 90, "rtx5090": 120}


@dataclass
class Loop:
    theirs: list[Instruction]
    ours: list[Instruction]

    def trips(self) -> float:
        """How many of ptxas's trips one of ours does, by the copies of each line's work."""

        def copies(code: list[Instruction], pipes: tuple[str, ...]) -> Counter[int]:
            return Counter(each.line for each in code for pipe in each.pipes if pipe in pipes)

        for pipes in ("memory",), ("fp32", "fp64", "fp16", "multiply"), ("integer",):
            theirs, ours = copies(self.theirs, pipes), copies(self.ours, pipes)
            if common := theirs.keys() & ours.keys():
                return median(ours[line] / theirs[line] for line in common)
        return 1


@dataclass
class Pair:
    name: str
    theirs: Listing
    ours: Listing
    ptx: list[str]

    def drop_cold_code(self) -> None:
        """What seldom runs would swamp the counts: blocks that print or fail, and 64-bit divisions,
        which nvcc branches around for small operands."""
        cold: set[int] = set()
        start = 0
        for line, text in enumerate(self.ptx):
            if text.endswith(":") or " bra " in text or ".entry " in text:
                start = line + 1
            elif text.startswith(("__assertfail,", "vprintf,")):
                cold.update(range(start, line + 1))
            elif text.startswith(("div.s64", "div.u64", "rem.s64", "rem.u64")):
                cold.add(line)
        for each in self.ours.code + self.theirs.code:
            if each.line in cold:
                each.pipes = []

    def loops(self) -> tuple[list[Loop], int]:
        """Loops that come from mostly the same lines, and how many others either side has."""
        theirs, ours = self.theirs.loops(), self.ours.loops()

        def lines(code: list[Instruction]) -> set[int]:
            return {each.line for each in code if each.pipes}

        loops = []
        for loop in sorted(theirs, key=size, reverse=True):
            wanted = lines(loop)
            shares = [len(wanted & lines(other)) / len(wanted | lines(other)) for other in ours]
            if shares and max(shares) > 0.3:
                loops.append(Loop(loop, ours.pop(shares.index(max(shares)))))
        return loops, len(theirs) - len(loops) + len(ours)


def module_of(kernels: list[str], gpu: str) -> str:
    header = f".version 8.8\n.target sm_{ARCHITECTURES[gpu]}\n.address_size 64"
    return "\n".join([header, *kernels])


def pairs_of(ptx: str, gpu: str, with_lines: bool = True) -> list[Pair]:
    assembled = assemble(ptx, ARCHITECTURES[gpu], with_lines)
    theirs, ours = disassemble(assembled), lower(assembled, gpu, ARCHITECTURES[gpu])
    lines = ["", *ptx.split("\n")]
    return [Pair(name, theirs[name], ours[name], lines) for name in theirs if name in ours]
