"""Works out the keys of the link to the host, of managed memory and of the TLBs."""

from collections.abc import Iterator

from figures import KIB, Figures, Setting, whole

MIB = KIB * KIB
HOST_CACHE_MIB = 16  # the default of host.cache_size
TLB_ENTRIES = 2048  # that of tlb.l2_entries
FAULTS_IN_PAGE = 6  # with the tree prefetcher, of a kernel that sweeps the page


def rate(mebibytes: float, microseconds: float) -> float:
    """In GB/s."""
    return round(mebibytes * MIB / (1000 * max(microseconds, 0.001)), 1)


def on_link(f: Figures, mebibytes: float) -> float:
    """The microseconds that so much takes."""
    return mebibytes * f["host.copy_64MiB_pinned"] / 64 / 1000


def copies(f: Figures) -> Iterator[Setting]:
    origin = "copy.pinned_64KiB.queued"
    queued = f[origin] - f["link.nothing"] - on_link(f, 1 / 16)
    yield "link.queued_latency_ns", whole(1000 * queued), origin
    fixed = f["link.nothing"] + f["host.copy_4B"] / 1000 + on_link(f, 1)
    for way in ("in", "out"):
        short, long = f"copy.pageable_4MiB.{way}", f"copy.pageable_64MiB.{way}"
        each = (f[short] - fixed) / 4
        yield f"host.stage_{way}_gb_per_second", rate(1, each), short
        rest = f[long] - fixed - HOST_CACHE_MIB * each
        yield f"host.long_stage_{way}_gb_per_second", rate(64 - HOST_CACHE_MIB, rest), long


def mapped(f: Figures) -> Iterator[Setting]:
    ns = 1000 / f["sm.clock_mhz"]
    beyond_l2 = f["mapped.latency"] - f["l2.latency_reread_with_address"]
    yield "link.access_latency_ns", whole(beyond_l2 * ns), "mapped.latency, less L2's"
    for way, origin in [("read", "mapped.load_4B_random"), ("write", "mapped.store_4B_random")]:
        # No access takes longer than a whole line does.
        line = 1000 * (f[f"mapped.64MiB.{way}"] - f["link.empty_kernel"]) / (64 * MIB / 128)
        yield f"link.{way}_interval_ns", round(min(ns / f[origin], line), 2), origin
    both = (f["mapped.64MiB.read"] + f["mapped.64MiB.write"]) / 2 - f["link.empty_kernel"]
    yield "link.header_bytes", whole(128 * (both / on_link(f, 64) - 1), 0), "mapped.64MiB"


def managed(f: Figures) -> Iterator[Setting]:
    def beyond(name: str) -> float:
        return f[f"managed.{name}"] - f["link.empty_kernel"]

    def each_fault(name: str, mebibytes_in_page: float) -> float:
        """From the 30 pages that the larger allocation has more."""
        page = (beyond(f"64MiB.{name}") - beyond(f"4MiB.{name}")) / 30
        return max(page - on_link(f, mebibytes_in_page), 0) / FAULTS_IN_PAGE

    fault, migration = each_fault("first_write_of_new", 0), each_fault("first_read", 2)
    yield "managed.fault_us", round(fault, 1), "managed.first_write_of_new, 4MiB to 64MiB"
    yield "managed.migration_us", round(migration, 1), "managed.first_read, 4MiB to 64MiB"
    wake = max(beyond("64KiB.first_write_of_new") - fault, 0)
    yield "managed.wake_us", round(wake), "managed.64KiB.first_write_of_new, less its fault"
    unmap = max(beyond("64KiB.first_read") - migration - wake, 0)
    yield "managed.unmap_us", round(unmap), "what managed.64KiB.first_read adds"
    page = (f["managed.64MiB.prefetch_new"] - f["managed.4MiB.prefetch_new"]) / 30
    yield "managed.page_us", round(max(page, 0), 1), "managed.prefetch_new, 4MiB to 64MiB"
    page = (f["managed.64MiB.prefetch_in"] - f["managed.4MiB.prefetch_in"]) / 30
    start = f["managed.4MiB.prefetch_in"] - 2 * page
    yield "managed.prefetch_us", whole(start, 0), "managed.prefetch_in, 4MiB to 64MiB"
    yield "managed.to_gpu_gb_per_second", rate(2, page), "the same"
    out = f["managed.64MiB.prefetch_out"] - start
    yield "managed.to_host_gb_per_second", rate(64, out), "managed.64MiB.prefetch_out"


def tlbs(f: Figures) -> Iterator[Setting]:
    hit, miss = f["tlb.latency_16_entries"], f["tlb.latency_256_entries"]
    yield "tlb.l2_latency", whole(miss - hit, 0), "tlb.latency_256_entries, less 16's"
    # Only a GPU with more memory than its TLB covers shows walks, and only one with half as much
    # again walks at every step.
    entries = f["tlb.all_entries"]
    if entries < 1.1 * TLB_ENTRIES or f["tlb.latency_all_entries"] < miss + 20:
        return
    if entries > 1.5 * TLB_ENTRIES:
        origin = "tlb.latency_all_entries"
        yield "tlb.walk_latency", whole(f[origin] - miss), origin
    walks = f["tlb.gather_from_all"] * (1 - TLB_ENTRIES / entries)
    groups = max(f["sm.count"] // 16, 1)
    yield "tlb.walk_interval", round(groups / walks, 1), "tlb.gather_from_all"


def settings(f: Figures) -> Iterator[Setting]:
    if "link.nothing" in f:
        yield from copies(f)
        yield from mapped(f)
    if "managed.64MiB.first_read" in f:
        yield from managed(f)
    if "tlb.latency_256_entries" in f:
        yield from tlbs(f)
