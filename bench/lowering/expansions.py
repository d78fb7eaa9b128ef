"""Compares the machine instructions that single PTX instructions become, pipe by pipe."""

import argparse
import re
import sys
from collections import Counter

from listing import Listing, by_pipe
from modules import sample
from pairs import ARCHITECTURES, module_of, pairs_of
from toolkit import run_script

# An opcode, then the types of its result and sources, or a number in a source's place.
# h, r and d are integers of 16, 32 and 64 bits, f and F floats of 32 and 64.
CASES = """
add.s64 d d d; sub.s64 d d d; neg.s64 d d; abs.s64 d d; min.s64 d d d; abs.s32 r r; min.s32 r r r
mul.lo.s64 d d d; mul.lo.s64 d d 24; mad.lo.s64 d d d d; mul.hi.u64 d d d; mul.hi.s64 d d d
mul.hi.u32 r r r; mul.hi.s32 r r r; mul.wide.s32 d r r; mul.wide.u16 r h h; mul.lo.s16 h h h
div.u32 r r r; div.s32 r r r; rem.u32 r r r; rem.s32 r r r; div.u16 h h h; div.s16 h h h
div.u64 d d d; div.s64 d d d; rem.u64 d d d; rem.s64 d d d; div.u32 r r 10; rem.u32 r r 10
div.s32 r r 10; rem.s32 r r 10; div.u32 r r 32; rem.u32 r r 32; div.s32 r r 32; rem.s32 r r 32
shl.b64 d d r; shl.b64 d d 3; shr.s64 d d r; shr.s64 d d 40; shr.u64 d d 3; shr.u16 h h 3
and.b64 d d d; not.b64 d d; popc.b32 r r; popc.b64 r d; clz.b32 r r; clz.b64 r d; brev.b32 r r
bfind.u32 r r; bfe.u32 r r r r; bfe.u32 r r 4 8; bfe.s32 r r 4 8; bfi.b32 r r r r r
bfi.b32 r r r 4 8; prmt.b32 r r r r; mul24.lo.s32 r r r; sad.s32 r r r r
cvt.s64.s32 d r; cvt.rn.f32.s32 f r; cvt.rn.f32.u32 f r; cvt.rn.f32.s64 f d; cvt.rn.f32.s16 f h
cvt.rn.f32.u16 f h; cvt.rz.f32.s32 f r; cvt.rzi.s32.f32 r f; cvt.rzi.s64.f32 d f
cvt.rni.f32.f32 f f; cvt.rmi.f32.f32 f f; cvt.rzi.f64.f64 F F; cvt.f64.f32 F f; cvt.rn.f32.f64 f F
cvt.rn.f64.s32 F r; cvt.rn.f16.f32 h f; cvt.f32.f16 f h; cvt.rn.bf16.f32 h f; cvt.f32.bf16 f h
cvt.rn.f16x2.f32 r f f; cvt.rn.bf16x2.f32 r f f; cvt.rna.tf32.f32 r f; cvt.rn.f16.s32 h r
min.f32 f f f; min.f64 F F F; copysign.f32 f f f; copysign.f64 F F F
div.rn.f32 f f f; div.approx.f32 f f f; div.approx.ftz.f32 f f f; div.full.f32 f f f
div.rn.f64 F F F; rcp.rn.f32 f f; rcp.rn.f64 F F; rcp.approx.f32 f f; rcp.approx.ftz.f32 f f
sqrt.rn.f32 f f; sqrt.rn.f64 F F; sqrt.approx.f32 f f; rsqrt.approx.f32 f f; rsqrt.approx.f64 F F
ex2.approx.f32 f f; ex2.approx.ftz.f32 f f; lg2.approx.f32 f f; sin.approx.f32 f f
tanh.approx.f32 f f; add.f16 h h h; fma.rn.f16x2 r r r r; fma.rn.bf16 h h h h; max.f16x2 r r r
"""
TYPES = {"h": "b16", "r": "b32", "d": "b64", "f": "f32", "F": "f64"}


def kernel(name: str, case: str) -> str:
    """It loads the sources and stores the result."""
    opcode, *kinds = case.split()
    operands = [f"%{kind}{i}" if kind in TYPES else kind for i, kind in enumerate(kinds)]
    lines = [f".visible .entry {name}(.param .u64 data) {{", ".reg .b64 %base, %own;"]
    lines += [f".reg .{type_} %{kind}<8>;" for kind, type_ in TYPES.items()]
    lines += ["ld.param.u64 %base, [data];", "mov.u32 %r7, %tid.x;"]
    lines += ["mad.wide.u32 %own, %r7, 64, %base;"]
    for i, kind in enumerate(kinds[1:], 1):
        if kind in TYPES:
            lines.append(f"ld.global.{TYPES[kind]} {operands[i]}, [%own+{8 * i}];")
    lines.append(f"{opcode} {', '.join(operands)};")
    lines.append(f"st.global.{TYPES[kinds[0]]} [%own], {operands[0]};")
    return "\n".join([*lines, "ret;", "}"])


def text_of(pipes: Counter[str]) -> str:
    return ", ".join(f"{count} {pipe}" for pipe, count in sorted(pipes.items())) or "nothing"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", default="h100", choices=ARCHITECTURES)
    gpu = parser.parse_args().gpu
    cases = [case.strip() for case in re.split("[;\n]", CASES.strip())]
    kernels = [kernel(f"k{i}", case) for i, case in enumerate(["mov.b32 r r", *cases])]
    ptx = sample(module_of(kernels, gpu), len(kernels), sys.maxsize)
    pairs = {pair.name: pair for pair in pairs_of(ptx, gpu)}

    def beyond_a_copy(listing: Listing, copy: Listing) -> Counter[str]:
        pipes = by_pipe(listing.code) - by_pipe(copy.code)
        del pipes["memory"]
        return pipes

    alike = 0
    for i, case in enumerate(cases, 1):
        theirs = beyond_a_copy(pairs[f"k{i}"].theirs, pairs["k0"].theirs)
        ours = beyond_a_copy(pairs[f"k{i}"].ours, pairs["k0"].ours)
        alike += ours == theirs
        if ours != theirs:
            print(f"{case}\n  ptxas  {text_of(theirs)}\n  ours   {text_of(ours)}")
    print(f"{alike} of {len(cases)} instructions take the same on every pipe")


if __name__ == "__main__":
    run_script(main)
