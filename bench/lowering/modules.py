"""Finds PTX in files, folders and programs, and picks kernels from it."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from toolkit import run_tool

KERNEL = re.compile(r"^(?:\.visible |\.weak )?\.entry (\S+?)\s*\(", re.MULTILINE)
DEBUGGING = re.compile(
    r"//[^\n]*|^\s*\.(?:loc|file)\s[^\n]*|^\s*\.section\s[^}]*}|^[ \t]+", re.MULTILINE
)


def rank(name: str) -> int:
    """Shuffles names, in the same way on every run."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4])


def modules_in(path: Path) -> Iterator[str]:
    if path.is_dir():
        for file in sorted(path.rglob("*.ptx")):
            yield file.read_text()
    elif path.suffix == ".ptx":
        yield path.read_text()
    else:
        for part in run_tool("cuobjdump", "--dump-ptx", str(path)).split("\nFatbin ")[1:]:
            if part.startswith("ptx"):
                yield part[part.index(".version") :]


def end_of_body(text: str, start: int) -> int:
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return len(text)


def sample(text: str, most: int, longest: int) -> str:
    """The module with at most so many of its kernels, of at most so many lines. Empty if none.

    It has no comments or line tables, so that a cubin's copy of it has the same line numbers.
    """
    starts = list(KERNEL.finditer(text))
    spans = {each[1]: (each.start(), end_of_body(text, each.end())) for each in starts}
    short = [name for name, span in spans.items() if text.count("\n", *span) <= longest]
    kept = sorted(short, key=rank)[:most]
    parts, position = [], 0
    for name, (start, end) in spans.items():
        if name not in kept:
            parts.append(text[position:start])
            position = end
    text = DEBUGGING.sub("", "".join([*parts, text[position:]]))
    return re.sub(r"\n\s*\n", "\n", text).lstrip() if kept else ""
