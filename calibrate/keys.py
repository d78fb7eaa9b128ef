"""Works out config keys from the microbenchmarks' figures, and says where each came from."""

import math
from collections.abc import Iterator

import energies
import link_keys
from figures import KIB, Figures, Setting, dram_channels, has_hbm, size_text, whole
from measurements import CalibrationError, Measurements

LOOP = 0.3  # cycles that the loop around a chain adds to each of its links
FENCE_LOOP = 20  # cycles of the store and the loop around a fence
PIPES = ["fp32", "fp64", "fp16", "integer", "multiply", "multiply_wide", "special", "constant"]
# Typical of HBM and GDDR alike, in ns.
DRAM_TIMES = {"t_rcd": 14, "t_rp": 14, "t_rc": 47, "t_cl": 14, "t_turnaround": 24}
CONSTANT_MISS = 66  # the default of constant.group_latency
# The defaults of dram.refresh_ns and dram.refresh_interval_ns.
REFRESH_NS, REFRESH_INTERVAL_NS = 260, 1950


def l1_size(f: Figures) -> int:
    return math.ceil((f["shared.size"] + 28 * KIB) / (32 * KIB)) * 32 * KIB


def reported(f: Figures) -> Iterator[Setting]:
    names = ["device.name", "device.compute_capability", "device.ecc", "device.copy_engines"]
    names += ["sm.count", "sm.clock_mhz", "sm.max_threads", "sm.max_blocks", "sm.registers"]
    for name in [*names, "dram.clock_mhz", "dram.bus_bits"]:
        yield name, f.text(name), "the CUDA runtime"
    for name in ["shared.size", "shared.reserved", "l2.size", "dram.size"]:
        yield name, size_text(f[name]), "the CUDA runtime"
    origin = "the next 32 KiB above shared.size and L1's least, as published"
    yield "l1.size", size_text(l1_size(f)), origin


def clocks(f: Figures) -> Iterator[Setting]:
    yield "sm.reference_mhz", f.text("sm.clock_mhz"), "the clock at which all this was measured"
    if (
        "clock.with_products" in f
        and f["clock.with_products"] < 0.98 * f["clock.with_double_products"]
    ):
        yield "sm.tensor_clock_mhz", whole(f["clock.with_products"]), "clock.with_products"
        origin = "clock.longest_steady_pause"
        yield "sm.tensor_clock_hold", whole(f[origin]), origin


def register_banks(f: Figures) -> Iterator[Setting]:
    origin = "operands.fma_of_three.interval"
    if f[origin] > 1.3 * f["fp32.interval"]:
        yield "registers.read_ports", 2, origin
        yield (
            "registers.conflict_cycles",
            round(max(f[origin] - 3 / 2, 0), 2),
            f"residual: {origin}",
        )
    origin = "operands.15_adds_and_wide_load.interval"
    if origin in f:
        each = (f[origin] - 16 * f["operands.add_of_two.interval"]) / 4
        yield "registers.loaded_word_cycles", round(max(each, 0), 2), origin


def cores(f: Figures) -> Iterator[Setting]:
    for pipe in PIPES:
        yield f"pipe.{pipe}_latency", whole(f[f"{pipe}.latency"] - LOOP), f"{pipe}.latency"
        yield f"pipe.{pipe}_interval", whole(f[f"{pipe}.interval"]), f"{pipe}.interval"
    yield "pipe.add_interval", whole(f["fp32.interval"]), "adds share the fp32 pipes"
    if "special_register.latency" in f:
        yield (
            "pipe.special_register_latency",
            whole(f["special_register.latency"]),
            "special_register.latency",
        )
    yield "pipe.shuffle_latency", whole(f["shuffle.latency"] - LOOP), "shuffle.latency"
    half = whole(f["tensor_m16n8k16.interval"] / 2)
    yield "pipe.tensor_interval", half, "half of tensor_m16n8k16.interval"
    latency = whole(f["tensor_m16n8k16.latency"] - LOOP - half)
    yield "pipe.tensor_latency", latency, "tensor_m16n8k16.latency, less its first half"
    if "mma.f64_m16n8k8.interval" in f:
        units = 16 * 8 * 8 // 64
        slowdown = round(f["mma.f64_m16n8k8.interval"] / units / half, 2)
        yield "pipe.tensor_f64_slowdown", slowdown, "mma.f64_m16n8k8.interval"
    yield "sm.barrier_latency", whole(f["barrier.latency"] - LOOP), "barrier.latency"
    plain = f["shared.b32.latency_with_add"]
    crossing = 0
    if "operands.fma_of_three.interval" in f:
        crossing = whole(f["operands.shift_and_fma.latency"] / 2 - f["integer.latency"], 0)
        yield "pipe.crossing_latency", crossing, "what operands.shift_and_fma.latency adds to each"
        yield from register_banks(f)
    latency = whole(plain - f["integer.latency"] - crossing)
    yield "shared.latency", latency, "shared.b32.latency_with_add, less the add"
    replay = whole(f["shared.b32_two_way.latency_with_add"] - plain)
    yield "shared.replay_latency", replay, "what shared.b32_two_way adds"
    yield "l1.latency", whole(f["l1.latency"]), "l1.latency"


def caches(f: Figures) -> Iterator[Setting]:
    # A trip brings some lines of eight instructions, and the next starts when one has issued.
    trip = f["l2.latency_reread_with_address"] - f["l1.latency_with_address"]
    ahead = whole((trip + 8) / (8 * f["code.192KiB.again"]))
    yield "fetch.lines_ahead", ahead, "L2's latency over code.192KiB.again"
    latency = whole(8 * ahead * f["code.64KiB.again"] - 8, 0)
    yield "fetch.group_latency", latency, "code.64KiB.again"
    # The sweep that finds the capacity stops a step short of it.
    least = min(max(l1_size(f) - (f["l1.capacity"] + 8) * KIB, 0), f["shared.size"])
    yield "shared.least", size_text(least), "what l1.capacity lacks of l1.size"


def far_latency(f: Figures) -> float:
    """Half of the atomics go to the other partition and back; a reread finds a copy nearby."""
    extra = f["l2.latency_atomic_with_address"] - f["l2.latency_reread_with_address"]
    return extra if extra > 50 else 0


def interconnect(f: Figures) -> Iterator[Setting]:
    trip = f["l2.latency_reread_with_address"] - f["l1.latency_with_address"]
    spread = 0
    if "l2.latency_percentile_90" in f:
        spread = whole((f["l2.latency_percentile_90"] - f["l2.latency_percentile_10"]) / 0.8, 0)
        yield "interconnect.latency_spread", spread, "l2.latency_percentile_90 and _10"
    nearest = trip - spread / 2
    hop = whole(nearest * 3 / 8)
    origin = "l2.latency_reread_with_address beyond L1's; only the round trip's sum matters"
    yield "interconnect.latency", hop, origin
    yield "l2.latency", whole(nearest - 2 * hop), origin
    yield "interconnect.response_width", size_text(512 * f["one_sm.load_512B"]), "one_sm.load_512B"
    yield "interconnect.atomic_size", size_text(32 / f["one_sm.reduce_4B"]), "one_sm.reduce_4B"
    # Without clusters no group can be singled out, so each gets its share of all the SMs' rates.
    who, groups = ("one_group", 1) if "one_group.load_64B" in f else ("l2", f["sm.count"] // 16)
    for way, access, size in [("request", "store_128B", 128), ("response", "load_512B", 512)]:
        width = size * f[f"{who}.{access}"] / max(groups, 1)
        yield f"interconnect.group_{way}_width", size_text(width), f"{who}.{access}"
    longest = nearest + spread + 2 * far_latency(f)
    fence = whole(f["l2.latency_store_and_fence"] - longest - FENCE_LOOP)
    yield "sm.fence_latency", fence, "residual: l2.latency_store_and_fence, less the longest trip"


def l2(f: Figures) -> Iterator[Setting]:
    origin = "l2.latency_atomic_with_address, less a reread"
    partitions = 2 if far_latency(f) else 1
    yield "l2.partitions", partitions, origin
    if far_latency(f):
        yield "l2.partition_latency", whole(far_latency(f)), origin
    if "counted.l2_slices" in f:
        slices, clock, origin = f["counted.l2_slices"], f["counted.l2_clock"], "Nsight Compute"
    else:
        slices, clock, origin = f["l2.load_4B"], 1, "l2.load_4B, at a request a cycle"
    slices = whole(slices / partitions) * partitions
    yield "l2.slices", slices, origin
    yield "l2.clock_ratio", clock, origin
    width = 64 if 512 * f["l2.load_512B"] > 40 * slices * clock else 32
    yield "l2.read_width", size_text(width), "l2.load_512B"


def dram(f: Figures) -> Iterator[Setting]:
    is_stacked = has_hbm(f)
    origin = "typical of HBM" if is_stacked else "typical of GDDR"
    channels = dram_channels(f)
    yield "dram.channels", channels, origin
    yield "dram.banks", 64 if is_stacked else 16, origin
    yield "dram.row_size", "1KiB" if is_stacked else "2KiB", origin
    yield "dram.burst_size", "64B" if is_stacked else "32B", origin
    for name, ns in DRAM_TIMES.items():
        yield f"dram.{name}", whole(ns * f["dram.clock_mhz"] / 1000), f"{ns} ns, {origin}"
    between_rows = channels * f["dram.clock_mhz"] / f["sm.clock_mhz"] / f["dram.load_32B_random"]
    yield "dram.t_rrd", whole(between_rows), "dram.load_32B_random, at a row for each"

    own_ns = DRAM_TIMES["t_rcd"] + DRAM_TIMES["t_cl"]
    own_ns += REFRESH_NS**2 // (2 * REFRESH_INTERVAL_NS)
    beyond_l2 = f["dram.latency_with_address"] - f["l2.latency_reread_with_address"]
    latency = whole(beyond_l2 - far_latency(f) - own_ns * f["sm.clock_mhz"] / 1000)
    yield (
        "dram.latency",
        latency,
        "residual: dram.latency_with_address, less L2's and the DRAM's own",
    )
    peak = f["dram.bus_bits"] / 4 * f["dram.clock_mhz"] / f["sm.clock_mhz"]
    sweep = 128 * KIB * KIB
    streaming = sweep / (512 * f["dram.load_512B"]) - f["dram.latency_with_address"]
    lost = min(max(100 * (1 - sweep / peak / streaming), 0), 50)
    yield "dram.refresh_percent", round(lost, 1), "residual: what dram.load_512B lacks of the peak"


def sequences(f: Figures, block_latency: int) -> Iterator[Setting]:
    # A step misses two lines of parameters, loads a word that is in L2, and ends when its store has
    # reached the word's home.
    work = f["l2.latency_reread_with_address"] + f["l2.latency_atomic_with_address"]
    gaps = {}
    for where in ("stream", "graph"):
        gaps[where] = whole(
            f[f"{where}.load_and_store"] - block_latency - work - 2 * CONSTANT_MISS, 0
        )
        yield (
            f"launch.{where}_gap",
            gaps[where],
            f"residual: {where}.load_and_store, less its block",
        )
    yield "launch.fill_gap", whole(f["stream.memset"], 0), "stream.memset"
    copy = whole(f["graph.copy"] - gaps["graph"], 0)
    yield "launch.copy_cycles", copy, "residual: graph.copy, less the gap"
    origin = "stream.between_events.nothing"
    yield "launch.event_cycles", whole(f[origin], 0), origin
    if "graph.dependent.empty" in f:
        start = whole(f["graph.dependent.empty"] - f["block.1_resident.nothing"], 0)
        yield "launch.dependent_latency", start, "residual: graph.dependent.empty, less its block"
        origin = "residual: graph.dependent.load_and_store, less its work"
        yield (
            "launch.dependent_wait_latency",
            whole(f["graph.dependent.load_and_store"] - work, 0),
            origin,
        )


def launches(f: Figures) -> Iterator[Setting]:
    interval = round(f["block.256_threads.interval"], 2)
    yield "launch.block_interval", interval, "block.256_threads.interval"
    setup = 32  # of its eight warps, and their one instruction
    latency = whole(f["block.1_resident.nothing"] - setup)
    yield "launch.block_latency", latency, "block.1_resident.nothing, less the warps' start"
    if "counted.empty_kernel" in f:
        overhead = whole(f["counted.empty_kernel"] - latency, 0)
        yield "launch.overhead", overhead, "residual: Nsight Compute's empty kernel, less its block"
    if "stream.load_and_store" in f:
        yield from sequences(f, latency)
    yield "host.call_ns", whole(f["host.query"]), "host.query"
    yield "host.launch_ns", whole(f["host.launch"]), "host.launch"
    yield "link.latency_ns", whole(f["host.copy_4B"]), "host.copy_4B"
    rate = round(64 * KIB * KIB / f["host.copy_64MiB_pinned"], 1)
    yield "link.gb_per_second", rate, "host.copy_64MiB_pinned"


PARTS = [reported, clocks, cores, caches, interconnect, l2, dram, launches]
PARTS += [link_keys.settings, energies.settings]


def config_text(measurements: Measurements) -> str:
    figures = Figures(measurements)
    sections: dict[str, list[str]] = {}
    try:
        for part in PARTS:
            for key, value, origin in part(figures):
                section, name = key.split(".")
                sections.setdefault(section, []).append(f"{f'{name} = {value}':30}  # {origin}\n")
    except ZeroDivisionError as error:
        raise CalibrationError("one of the figures is zero") from error
    kind = "in the simulator" if figures["simulated"] else "on hardware"
    text = f"# {figures.text('device.name')}, measured {kind} by `warpsim calibrate`.\n"
    text += "# Beside each value is its origin. Keys that are left out have their defaults.\n"
    if not energies.are_measured(figures):
        text += f"# Missing: {energies.MISSING}.\n"
    return text + "".join(f"\n[{name}]\n{''.join(lines)}" for name, lines in sections.items())
