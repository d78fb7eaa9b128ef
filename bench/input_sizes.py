"""Measures what ten times the PTX costs to parse and lower, for each way in which it can grow."""

import tempfile
from collections.abc import Callable

import runs

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"


def kernel(body: str, name: str = "k") -> str:
    return (
        f".entry {name}(.param .u64 out) {{\n"
        ".reg .b32 r<1000000>; .reg .b64 at; .reg .pred p;\n"
        f"ld.param.u64 at, [out]; mov.u32 r0, %tid.x;\n{body}}}\n"
    )


def steps(count: int, step: Callable[[int], str]) -> str:
    return "".join(f"{step(i)}\n" for i in range(count))


def update(i: int) -> str:
    return (
        f"ld.global.u32 r{i + 1}, [at+{8 * i}]; add.u32 r{i + 1}, r{i + 1}, r{i};"
        f"st.global.u32 [at+{8 * i + 4}], r{i + 1};"
    )


def branch(i: int) -> str:
    return f"setp.eq.u32 p, r{i}, 7; mov.u32 r{i + 1}, 0; @p bra L{i}; {update(i) * 3} L{i}:"


def loop(i: int) -> str:
    return f"L{i}: {update(i)} setp.eq.u32 p, r{i + 1}, 7; @p bra L{i};"


def live_values(count: int) -> str:
    loads = steps(count, lambda i: f"ld.volatile.global.u32 r{i}, [at];")
    return kernel(loads + steps(count, lambda i: f"st.volatile.global.u32 [at], r{i};"))


# What grows: how many a large program has, and the PTX for so many.
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "kernels": (1000, lambda n: steps(n, lambda i: kernel(update(0), f"k{i}"))),
    "variables": (10000, lambda n: steps(n, lambda i: f".global .u32 v{i};") + kernel("")),
    "table entries": (100000, lambda n: f".global .u8 v[] = {{{'1,' * n}1}};" + kernel("")),
    "straight code": (3000, lambda n: kernel(steps(n, update))),
    "branches": (500, lambda n: kernel(steps(n, branch))),
    "loops": (300, lambda n: kernel(steps(n, loop))),
    "live values": (1000, live_values),
}


def lower(text: str) -> runs.Run:
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(HEADER + text)
        file.flush()
        # With no PATH there is no ptxas, whose time is not ours.
        return runs.measure(["env", "PATH=", str(runs.WARPSIM), "lower", file.name])[0]


def main() -> None:
    print("\nTen times the PTX, parsed and lowered")
    print(f"{'more':16}{'count':>8}{'s':>8}{'s after':>10}{'ratio':>8}{'MB':>8}{'MB after':>10}")
    for name, (count, make) in SHAPES.items():
        before, after = lower(make(count)), lower(make(10 * count))
        print(f"{name:16}{count:8}{before.cpu_seconds:8.2f}{after.cpu_seconds:10.2f}", end="")
        print(f"{after.cpu_seconds / before.cpu_seconds:8.1f}", end="")
        print(f"{before.peak_mb:8.0f}{after.peak_mb:10.0f}", flush=True)


if __name__ == "__main__":
    main()
