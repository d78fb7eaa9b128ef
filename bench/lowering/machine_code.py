"""What ptxas makes of PTX, as nvdisasm prints it."""

import functools
import hashlib
import re
from itertools import pairwise
from pathlib import Path

from listing import Instruction, Listing
from toolkit import ROOT, run_tool

CACHE = ROOT / "build" / "lowering-cache"

# The first that matches the start of an opcode; any other is an add, a move or logic.
PIPES = {
    "integer": r"IMAD\.(MOV|IADD|SHL|X|U32)|HFMA2\.MMA \S+ -RZ, RZ|CS2R \S+ SRZ|VOTE\.",
    "fp32": r"(FADD|FMUL|FFMA)\b",
    "fp64": r"D(ADD|MUL|FMA|SETP)",
    "fp16": r"H(ADD|MUL|FMA|SETP?|MNMX)2",
    "multiply": r"IMAD|IDP",
    "special": r"MUFU|(I2F|F2I|F2F|I2I|FRND|POPC|FLO|BREV|FCHK)\b",
    "tensor": r"[HIDQB]G?MMA",
    "memory": r"LD[GSL]?\b|LDSM|LDGSTS|ST|ATOM|RED[G.]|SHFL|T[EL][XD]|SU|UTMA|UBLK|MOVM|MATCH",
    "constant": r"U|LDC|S2U?R|R2UR|VOTEU|REDUX|@!PT LDS",
    "control": r"BR[AX]|BSSY|BSYNC|BREAK|BAR|EXIT|CALL|RET|YIELD|WARP|DEPBAR|LDGDEPBAR|MEMBAR|NOP"
    r"|ERRBAR|CCTL|SYNCS|FENCE|NANOSLEEP|ENDCOLL|BPT|CGAERRBAR",
}
LINE = re.compile(r"\s+/\*[0-9a-f]+\*/\s+(@!?U?P\d )?(.*?) ?;")
INTEGER_DIVISION = r"__cuda_sm\d+_(div|rem)_[su]\d"
SLOW_PATH = re.compile(rf"\(\$__internal(?!.*{INTEGER_DIVISION})|ENDCOLL")
LONGEST_CALL = 12  # instructions of a block that only calls a slow path


@functools.cache
def ptxas_version() -> str:
    return run_tool("ptxas", "--version")


def assemble(ptx: str, architecture: int, with_lines: bool = True) -> Path:
    """A file for `warpsim lower`, with the disassembly beside it.

    With lines it is the cubin, which then carries the PTX and saves warpsim a run of ptxas.
    """
    key = hashlib.sha256(f"{ptxas_version()}{architecture}{ptx}".encode()).hexdigest()[:24]
    cubin = CACHE / f"{key}{'' if with_lines else '-plain'}.cubin"
    if not cubin.with_suffix(".txt").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        source = cubin.with_suffix(".ptx")
        source.write_text(ptx)
        suffix = "a" if re.search(r"\.target sm_\d+a", ptx) else ""
        target = f"--gpu-name=sm_{architecture}{suffix}"
        lines = ["-lineinfo"] if with_lines else []
        report = run_tool("ptxas", target, "-v", *lines, str(source), "-o", str(cubin))
        code = run_tool("nvdisasm", "--print-code", "--print-line-info-ptx", str(cubin))
        cubin.with_suffix(".txt").write_text(report + code)
    return cubin if with_lines else cubin.with_suffix(".ptx")


@functools.cache
def pipe_of(start: str) -> str:
    return next((pipe for pipe, opcodes in PIPES.items() if re.match(opcodes, start)), "integer")


def parse_instruction(guard: str, text: str, line: int) -> Instruction:
    opcode = text.split()[0]
    is_telling = opcode in ("HFMA2.MMA", "CS2R", "@!PT")
    names = re.findall(r"\bR(\d+)(\.64)?", text)
    registers = {int(number) + half for number, wide in names for half in range(2 if wide else 1)}
    words = 4 if opcode.endswith(".4") or ".128" in opcode else 2 if ".64" in opcode else 1
    results = frozenset(str(int(names[0][0]) + word) for word in range(words) if names)
    return Instruction(
        guard + text,
        line,
        [pipe_of(text if is_telling else opcode)],
        frozenset(map(str, registers)),
        loaded=results if opcode.startswith(("LD.", "LDG.")) else frozenset(),
        shared=results if opcode.startswith("LDS") else frozenset(),
        is_local=opcode.startswith(("LDL", "STL")),
        is_branch=opcode.startswith(("BRA", "BRX")),
    )


def drop_slow_paths(code: list[Instruction], labels: set[int]) -> None:
    """The rare cases of a division, a root or a shuffle cost nothing, as in the lowering."""
    starts = sorted({*labels, len(code), *(i + 1 for i, each in enumerate(code) if each.is_branch)})
    for start, end in pairwise(starts):
        block = code[start:end]
        is_short = len(block) <= LONGEST_CALL or any("ENDCOLL" in each.text for each in block)
        if is_short and any(SLOW_PATH.search(each.text) for each in block):
            for each in block:
                each.pipes = []


def parse_function(text: str) -> list[Instruction]:
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    line = 0
    for row in text.split("\n"):
        if found := LINE.match(row):
            code.append(parse_instruction(found[1] or "", found[2], line))
        elif row.startswith("\t//## File"):
            line = int(row.rsplit(" ", 1)[1])
        elif row.startswith(".L_"):
            labels[row[:-1]] = len(code)
    for index, each in enumerate(code):
        if each.is_branch and (label := re.search(r"\((\.L_\w+)\)", each.text)):
            each.target = labels.get(label[1])
        if each.target == index:  # the trap after the end, and padding
            del code[index:]
    drop_slow_paths(code, set(labels.values()))
    return code


def parse_kernel(section: str) -> list[Instruction]:
    """A call of an integer division stands for all of it. Other functions are left out."""
    kernel, *functions = section.split("\n$")
    code = parse_function(kernel)
    for function in functions:
        name = function[: function.index(":")]
        if re.search(INTEGER_DIVISION, name):
            pipes = [pipe for each in parse_function(function) for pipe in each.pipes]
            for each in code:
                each.pipes += pipes if name in each.text else []
    return code


def disassemble(assembled: Path) -> dict[str, Listing]:
    text = assembled.with_suffix(".txt").read_text()
    resources = r"properties for (\S+)\n.*? (\d+) bytes spill stores.*\n.*Used (\d+) registers"
    kernels = {
        name: Listing(registers=int(registers), has_spills=spilled != "0")
        for name, spilled, registers in re.findall(resources, text)
    }
    for section in text.split("\n.text.")[1:]:
        name = section[: section.index(":")]
        if name in kernels:
            kernels[name].code = parse_kernel(section)
    return kernels
