"""What the lowering makes of PTX, as `warpsim lower` prints it."""

import re
from pathlib import Path

from listing import PIPES, Instruction, Listing
from toolkit import run_tool

PIPE_OF_UNIT = {
    **{pipe: pipe for pipe in PIPES},
    "add": "integer",
    **dict.fromkeys(["uniform", "special_register"], "constant"),
    **dict.fromkeys(["load", "store", "atomic", "copy", "texture", "shuffle"], "memory"),
    **dict.fromkeys(["branch", "sync"], "control"),
}
LINE = re.compile(r"  (.*?) +// issues \d+(?:, line (\d+))?:?(.*)")
REGISTER = re.compile(r"\b[rd]\d+\b")
RESERVED_REGISTERS = 2


def parse_instruction(row: str, architecture: int) -> Instruction:
    found = LINE.match(row)
    text, line, units = found.groups("0") if found else (row.strip(), "0", "branch")
    pipes = []
    for unit in units.split():
        name, _, count = unit.partition("*")
        pipes += [PIPE_OF_UNIT[name]] * int(count or 1)
    if architecture >= 80 and set(pipes) == {"tensor"}:  # an instruction does two units of work
        pipes = pipes[::2]
    opcode = text.split()[1 if text.startswith("@") else 0]
    is_load = opcode.startswith(("ld.", "ldmatrix.", "wmma.load."))
    is_global = is_load and not re.search(r"\.(shared|local|const|param)", opcode)
    operands = text.partition(opcode)[2] if pipes else ""
    results = frozenset(REGISTER.findall(operands.partition("[")[0]))
    return Instruction(
        text,
        int(line),
        pipes,
        frozenset(REGISTER.findall(operands)),
        loaded=results if is_global else frozenset(),
        shared=results if is_load and ".shared" in opcode else frozenset(),
        is_local=bool(pipes) and opcode.startswith(("ld.local", "st.local")),
        is_branch=bool(pipes) and opcode.startswith(("bra", "brx")),
    )


def parse_kernel(rows: list[str], architecture: int) -> Listing:
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for row in rows:
        if row.startswith("B"):
            labels[row[:-1]] = len(code)
        else:
            code.append(parse_instruction(row, architecture))
    for each in code:
        if each.is_branch:
            each.target = labels.get(each.text.split()[-1])
    names = {name for each in code for name in each.registers}
    return Listing(code, RESERVED_REGISTERS + sum(2 if name[0] == "d" else 1 for name in names))


def lower(assembled: Path, gpu: str, architecture: int) -> dict[str, Listing]:
    """Kernels that the simulator refuses are left out."""
    text = run_tool("warpsim", "lower", str(assembled), "--gpu", gpu, may_fail=True)
    functions = re.findall(r"^(\S+):\n(B0:\n(?:.+\n)+)", text, re.MULTILINE)
    return {name: parse_kernel(body.splitlines(), architecture) for name, body in functions}
