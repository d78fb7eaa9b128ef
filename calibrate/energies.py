"""Works out the power keys. A load's energy, less that of the parts known by then, is one key."""

import math
from collections.abc import Iterator

from figures import Figures, Setting, dram_channels

MISSING = "the power keys keep their defaults, since NVML's energy counter could not be read"

LANES = 32
# The bits that toggle in one lane's operands and result, for power.h's random numbers. Half of the
# random bits do, and results vary more in their exponents than inputs.
TOGGLED = {"fp32": 53, "fp64": 111, "fp16": 53, "shift": 64, "multiply": 64, "special": 30}
# The same from one word of a factor to the next.
FACTOR_BITS = {"f16": 12, "tf32": 12.5, "8bit": 16, "f64": 13.5}
WORD_BITS = 16
SECTOR_BITS = 128
WIDE = 16  # sectors, of a warp's access of 16 bytes a lane
ROW = 32  # sectors
# One SM in so many runs a load whose name starts like this.
THINNED = {"mma": 3, "wgmma": 3, "dram_load": 6, "dram_scattered": 6, "dram_store": 4}


def are_measured(f: Figures) -> bool:
    return "power.asleep" in f


class Loads:
    """It notes each key as it is worked out, since later ones need it."""

    def __init__(self, f: Figures) -> None:
        self.f = f
        self.known: dict[str, float] = {}
        # What all SMs, and what DRAM, draw more as soon as they have any work.
        self.active_sms = self.awake_dram = 0.0

    def watts(self, load: str) -> float:
        """What its work adds."""
        one_in = next((each for start, each in THINNED.items() if load.startswith(start)), 1)
        watts = self.f[f"power.{load}"] - self.f["power.asleep"] - self.active_sms / one_in
        return watts - (self.awake_dram if load.startswith("dram") else 0)

    def picojoules(self, load: str) -> float:
        """For each unit of its work."""
        return 1000 * self.watts(load) / self.f[f"power.{load}.rate"]

    def watts_at_no_rate(self, slow: str, fast: str) -> float:
        """Where the line through two rates of one kind of work starts."""
        low, high = self.f[f"power.{slow}.rate"], self.f[f"power.{fast}.rate"]
        if high < 1.5 * low:
            return 0
        return max((self.watts(slow) * high - self.watts(fast) * low) / (high - low), 0)

    def zeros(self, load: str) -> float:
        return self.picojoules(f"{load}.zeros")

    def toggling(self, load: str) -> float:
        return self.picojoules(f"{load}.random") - self.zeros(load)

    def instruction(self, registers: float) -> float:
        return self.known["issue"] + registers * self.known["register"]

    def key(self, name: str, picojoules: float, origin: str) -> Setting:
        self.known[name] = max(picojoules, 0)
        return f"power.{name}_pj", f"{float(f'{self.known[name]:.3g}'):g}", f"power.{origin}"


def at_rest(f: Figures) -> Iterator[Setting]:
    yield "power.measured", "true", "NVML's energy counter"
    if f["power.limit"] > 0:
        yield "power.limit_watts", round(f["power.limit"]), "NVML"
    constant = min(f["power.at_rest"], f["power.asleep"])
    yield "power.constant_watts", round(constant, 1), "power.at_rest"
    each = (f["power.asleep"] - constant) / f["sm.count"]
    yield "power.sm_static_watts", round(each, 3), "what power.asleep adds"


def pipes(loads: Loads) -> Iterator[Setting]:
    loads.active_sms = loads.watts_at_no_rate("chain", "special.zeros")
    cycle = 1e6 * loads.active_sms / loads.f["sm.count"] / loads.f["sm.clock_mhz"]
    yield loads.key("sm_active", cycle, "chain and special, at no rate")
    one_lane = loads.picojoules("one_lane")
    issue = one_lane - (loads.zeros("fp32") - one_lane) / (LANES - 1)
    yield loads.key("issue", issue, "one_lane, less that lane")
    register = loads.zeros("shift") - loads.zeros("shift_of_two")
    yield loads.key("register", register, "shift, less shift_of_two")
    others = loads.instruction(3) + 2 * loads.instruction(1) + loads.known["issue"]
    yield loads.key("branch", loads.picojoules("loop") - others, "loop")
    launching = loads.f["power.launches"] - loads.f["power.asleep"]
    yield loads.key("launch", 1e6 * launching / loads.f["sm.clock_mhz"], "launches")
    for pipe, registers in [("fp64", 6), ("fp16", 3), ("special", 1)]:
        yield loads.key(pipe, loads.zeros(pipe) - loads.instruction(registers), pipe)
    for load, bits in TOGGLED.items():
        pipe = "integer" if load == "shift" else load
        yield loads.key(f"{pipe}_toggle", loads.toggling(load) / (LANES * bits), load)


def l1(loads: Loads) -> Iterator[Setting]:
    load = "shared_load"
    yield loads.key("shared_pass", loads.zeros(load) - loads.instruction(1), load)
    yield loads.key("data_toggle", loads.toggling(load) / (LANES * WORD_BITS), load)
    if "power.shared_broadcast.random" in loads.f:
        share = min(loads.toggling("shared_broadcast") / loads.toggling(load), 1)
        yield "power.broadcast_share", round(share, 2), "power.shared_broadcast"
    sector = (loads.zeros("l1_scattered_load") - loads.zeros("l1_load")) / (LANES - 4)
    yield loads.key("l1_sector", sector, "l1_scattered_load, less l1_load")
    others = loads.instruction(2) + loads.instruction(3) / 2 + 4 * loads.known["l1_sector"]
    yield loads.key("l1_access", loads.zeros("l1_load") - others, "l1_load")


def l2(loads: Loads) -> Iterator[Setting]:
    known = loads.known
    request = (loads.zeros("l2_scattered_load") - loads.zeros("l2_load")) * 4 / 3
    yield loads.key("request", request, "l2_scattered_load, less l2_load")
    access = known["l1_access"] + WIDE * known["l1_sector"] + 4 * known["request"]
    data = 4 * LANES * WORD_BITS * known["data_toggle"]
    logic = 2 * LANES * TOGGLED["shift"] * known["integer_toggle"]
    for way, load, on_zeros, toggling in [
        ("read", "l2_load", loads.instruction(2) + 2 * loads.instruction(3), data + logic),
        ("write", "l2_store", loads.instruction(6), data),
    ]:
        yield loads.key(f"l2_{way}", loads.zeros(load) - (access + on_zeros) / WIDE, load)
        bit = (loads.toggling(load) - toggling / WIDE) / SECTOR_BITS
        yield loads.key(f"l2_{way}_toggle", bit, load)
    others = loads.instruction(3) + known["l1_access"] + known["request"]
    yield loads.key("l2_atomic", loads.zeros("l2_reduce") - others / 4, "l2_reduce")


def dram(loads: Loads) -> Iterator[Setting]:
    loads.awake_dram = loads.watts_at_no_rate("dram_load.zeros", "dram_full_load.zeros")
    each = 1000 * loads.awake_dram / dram_channels(loads.f)
    yield loads.key("dram_awake", each, "dram_load and dram_full_load, at no rate")
    # A scattered load has a request and a row for every two sectors.
    more = loads.zeros("dram_scattered_load") - loads.zeros("dram_load")
    activate = (more - loads.known["request"] / 4) / (1 / 2 - 1 / ROW)
    yield loads.key("dram_activate", activate, "dram_scattered_load, less dram_load")
    for way, access in [("read", "load"), ("write", "store")]:
        origin = f"dram_{access}, less l2_{access}"
        rows = loads.known["dram_activate"] / ROW if way == "read" else 0
        sector = loads.zeros(f"dram_{access}") - loads.zeros(f"l2_{access}") - rows
        yield loads.key(f"dram_{way}", sector, origin)
        bits = loads.toggling(f"dram_{access}") - loads.toggling(f"l2_{access}")
        yield loads.key(f"dram_{way}_toggle", bits / SECTOR_BITS, origin)


def tensor(loads: Loads) -> Iterator[Setting]:
    # An mma does two units of work, and reads ten registers.
    yield loads.key("tensor", loads.zeros("mma") - loads.instruction(10) / 2, "mma")
    plain = "wgmma" if "power.wgmma.random" in loads.f else "mma"
    yield loads.key("tensor_f16_toggle", loads.toggling(plain) / FACTOR_BITS["f16"], plain)
    more = (loads.toggling("mma") - loads.toggling(plain)) / FACTOR_BITS["f16"]
    yield loads.key("mma_toggle", more, f"mma, less {plain}")
    for factors, load in [("tf32", "mma_tf32"), ("8bit", "mma_int8"), ("f64", "mma_fp64")]:
        bit = loads.toggling(load) / FACTOR_BITS[factors] - loads.known["mma_toggle"]
        yield loads.key(f"tensor_{factors}_toggle", bit, load)


def voltage(loads: Loads) -> Iterator[Setting]:
    """At its limit the board shows one more point of its curve: a clock, and the power there."""
    f = loads.f
    if "power.wgmma_at_limit" not in f:
        return
    rate = f["power.wgmma_at_limit.rate"]
    # An SM does two units of work in a cycle.
    clock = 1000 * rate / (2 * f["sm.count"]) / f["sm.clock_mhz"]
    if clock > 0.85:
        return
    constant = min(f["power.at_rest"], f["power.asleep"])
    static = f["power.asleep"] - constant
    dynamic = rate * loads.picojoules("wgmma.random") / 1000 + clock * loads.active_sms
    # The power is constant + static * v + dynamic * v * v.
    rest = f["power.wgmma_at_limit"] - constant
    share = (math.sqrt(static**2 + 4 * dynamic * rest) - static) / (2 * dynamic)
    slope = round(max((1 - share) / (1 - clock), 0), 2)
    yield "power.voltage_slope", slope, "power.wgmma_at_limit"


def settings(f: Figures) -> Iterator[Setting]:
    if not are_measured(f):
        return
    yield from at_rest(f)
    loads = Loads(f)
    for part in (pipes, l1, l2, dram, *([tensor, voltage] if "power.mma.zeros" in f else [])):
        yield from part(loads)
