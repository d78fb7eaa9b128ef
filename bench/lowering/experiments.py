"""Families of small kernels, each of which crosses one of ptxas's thresholds as n grows.

The comments in src/lower name them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

import snippets
from listing import Listing, by_pipe, lead_of_shared_loads, size
from snippets import COPY, KEEP_WORD, ONCE, STORE, chain, loads, loop, parameters, skipped, squares

Observe = Callable[[Listing, int], object]


@dataclass
class Experiment:
    name: str
    question: str
    values: Sequence[int]
    body: Callable[[int], str]
    observe: Observe


def trips(each: int = 0) -> Observe:
    """The trips in the longest loop, where one has so many operations on floats, or else n."""

    def observe(listing: Listing, n: int) -> object:
        counts = [by_pipe(code)["fp32"] for code in listing.loops()]
        return max(counts) // (each or n) if counts else "all"

    return observe


def has_loop(listing: Listing, _: int) -> str:
    return "loop" if listing.loops() else "no loop"


def branches(listing: Listing, _: int) -> int:
    return sum(each.is_branch for each in listing.code)


def count_of(pipe: str) -> Observe:
    return lambda listing, _: by_pipe(listing.code)[pipe]


def in_last_loop(pipe: str) -> Observe:
    """With the loops that it holds."""

    def observe(listing: Listing, _: int) -> int:
        jumps = [(each.target, end) for end, each in enumerate(listing.code)]
        start, end = [(start, end) for start, end in jumps if start is not None and start < end][-1]
        return by_pipe(listing.code[start:end])[pipe]

    return observe


def loads_before_a_wait(listing: Listing, _: int) -> object:
    pending: set[str] = set()
    count = 0
    for each in listing.code:
        if each.registers & pending:
            break
        pending |= each.loaded
        count += bool(each.loaded)
    return "all" if count == sum(bool(each.loaded) for each in listing.code) else count


def gap_on_special_pipe(listing: Listing, _: int) -> int:
    pipes = [pipe for each in listing.code for pipe in each.pipes]
    places = [place for place, pipe in enumerate(pipes) if pipe == "special"]
    return median_low(later - earlier for earlier, later in pairwise(places))


def lead(listing: Listing, _: int) -> int:
    return int(lead_of_shared_loads(listing.code))


def local_accesses(listing: Listing, _: int) -> int:
    return sum(each.is_local for each in listing.code)


ATOMICS = [
    "red.global.add.u32 [%rd8], 1;",
    "red.global.add.u32 [%rd8], %r1;",
    "atom.global.add.u32 %r5, [%rd8], 1;" + KEEP_WORD,
    "atom.global.add.u32 %r5, [%rd8], %r1;" + KEEP_WORD,
    "red.global.add.u32 [%rd1], 1;",
    "red.shared.add.u32 [tile], 1;",
    "red.shared.add.f32 [%r4], %f2;",
]

# fmt: off
EXPERIMENTS = [
    Experiment("unroll_arithmetic", "trips at a time, with n operations",
               range(1, 31), lambda n: loop(chain(n)), trips()),
    Experiment("unroll_wide", "the same with n multiplies of 64 bits",
               range(1, 31), snippets.wide_loop, trips(1)),
    Experiment("unroll_with_store", "the same with a store and n operations",
               range(1, 31), lambda n: loop(STORE + chain(n)), trips()),
    Experiment("unroll_with_copy", "the same with an asynchronous copy and n operations",
               range(1, 31), lambda n: loop(COPY + chain(n)), trips()),
    Experiment("unroll_with_load", "the same with a global load and n operations",
               range(30, 61), lambda n: loop(loads(1) + chain(n - 1)), trips()),
    Experiment("unroll_with_loads", "the same with four",
               range(30, 61), lambda n: loop(loads(4) + chain(n - 4)), trips()),
    Experiment("unroll_with_shared_load", "the same with a shared load and n operations",
               range(10, 41), lambda n: loop(loads(1, "shared") + chain(n - 1)), trips()),
    Experiment("unroll_with_shared_loads", "the same with four",
               range(10, 41), lambda n: loop(loads(4, "shared") + chain(n - 4)), trips()),
    Experiment("unroll_loads", "the same with n global loads",
               range(1, 31), lambda n: loop(loads(n)), trips()),
    Experiment("unroll_shared_loads", "the same with n shared loads",
               range(20, 41), lambda n: loop(loads(n, "shared")), trips()),
    Experiment("unroll_whole_4_trips", "whether 4 trips of n operations remain a loop",
               range(80, 111), lambda n: loop(chain(n), 4), has_loop),
    Experiment("unroll_whole_with_loads", "the same with eight global loads",
               range(70, 101), lambda n: loop(loads(8) + chain(n - 8), 4), has_loop),
    Experiment("unroll_whole_70", "whether n trips of 70 operations remain a loop",
               range(2, 12), lambda n: loop(chain(70), n), has_loop),
    Experiment("unroll_whole_40", "the same of 40",
               range(6, 20), lambda n: loop(chain(40), n), has_loop),
    Experiment("unroll_whole_20", "the same of 20",
               range(40, 72, 4), lambda n: loop(chain(20), n), has_loop),
    Experiment("unroll_whole_10", "the same of 10",
               range(140, 230, 10), lambda n: loop(chain(10), n), has_loop),
    Experiment("unroll_1024_trips", "trips at a time of 1024, with n operations",
               range(1, 90, 2), lambda n: loop(chain(n), 1024), trips()),
    Experiment("unroll_1024_trips_with_load", "the same with a global load",
               range(1, 90, 2), lambda n: loop(loads(1) + chain(n - 1), 1024), trips()),

    Experiment("guard_divergent", "branches left where some lanes skip n operations",
               range(1, 16), lambda n: skipped(chain(n)), branches),
    Experiment("guard_uniform", "the same where all lanes or none skip them",
               range(1, 16), lambda n: skipped(chain(n), "%r2"), branches),
    Experiment("guard_two_sides", "branches left with n operations on each of two sides",
               range(1, 16), lambda n: skipped(chain(n), "%r1", squares(n)), branches),
    Experiment("guard_uniform_two_sides", "the same where all lanes take one side",
               range(1, 16), lambda n: skipped(chain(n), "%r2", squares(n)), branches),
    Experiment("guard_store", "branches left where some lanes skip a store and n operations",
               range(1, 16), lambda n: skipped(chain(n) + STORE), branches),
    Experiment("guard_load", "the same with a global load that is used after the join",
               range(10, 31), snippets.skipped_load, branches),
    Experiment("guard_uniform_load", "the same where all lanes or none skip it",
               range(10, 31), lambda n: snippets.skipped_load(n, "%r2"), branches),
    Experiment("guard_used_load", "the same with a kernel's only load, used before the join",
               range(1, 31, 3), lambda n: skipped(loads(1) + chain(n - 1)), branches),
    Experiment("guard_second_test", "branches left of a && b, where b takes n instructions",
               range(1, 13), snippets.second_test, branches),

    Experiment("order_loads", "loads before the first wait, of n",
               range(4, 65, 4), loads, loads_before_a_wait),
    Experiment("order_registers", "the same of 64, with at most n registers",
               range(24, 73, 8), lambda n: f".maxnreg {n} |" + loads(64), loads_before_a_wait),
    Experiment("order_special", "the distance between n independent transcendentals",
               [8, 12, 16], snippets.transcendentals, gap_on_special_pipe),
    Experiment("order_operands", "instructions from an ldmatrix to its product, of n",
               [16, 32, 64, 96], snippets.products, lead),

    Experiment("constants_in_a_block", "fetches for n parameters",
               [1, 4, 16], parameters, count_of("constant")),
    Experiment("constants_in_a_loop", "fetches in a loop that uses n parameters",
               range(4, 33, 4), lambda n: loop(ONCE + parameters(n)), in_last_loop("constant")),
    Experiment("constants_around_a_loop", "the same where it holds another loop",
               [1, 2, 4, 8], lambda n: snippets.nested_loops(parameters(n)),
               in_last_loop("constant")),
    Experiment("constants_for_copies", "fetches and padding for n asynchronous copies",
               [1, 2, 4], snippets.copies, count_of("constant")),

    Experiment("moves_of_zero", "integer instructions where a loop has n sums that start at zero",
               [1, 2, 4, 8, 16, 32], snippets.sums_from_zero, count_of("integer")),
    Experiment("moves_of_pointers", "integer instructions in a loop that advances n pointers",
               [1, 2, 3, 4], snippets.advancing, in_last_loop("integer")),

    Experiment("atomics", "instructions of a kernel with the add numbered n in ATOMICS",
               range(len(ATOMICS)), ATOMICS.__getitem__, lambda listing, _: size(listing.code)),

    Experiment("spill_count", "local accesses with n values and 32 registers",
               range(24, 65, 8), lambda n: snippets.spilling(n, 0), local_accesses),
    Experiment("spill_reuse", "the same with 40, each used twice, n operations apart",
               [0, 16, 48, 80, 112], lambda n: snippets.spilling(40, n), local_accesses),
]
# fmt: on
