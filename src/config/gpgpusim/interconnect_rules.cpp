// The way between the SMs and L2.
#include <algorithm>
#include <cmath>

#include "config/gpgpusim/rules.h"

namespace warpsim::config::gpgpusim {

void map_interconnect(Translation& to) {
  constexpr double kSectorBytes = 32;
  constexpr double kHeaderBytes = 8;  // of a packet in GPGPU-Sim's network
  const Setting flit = to.use("-icnt_flit_size");
  const Setting clock = to.use("-gpgpu_clock_domains", "INTERCONNECT");
  const Setting core = to.use("-gpgpu_clock_domains", "CORE");
  const double flits_per_sector = std::ceil((kSectorBytes + kHeaderBytes) / flit.real(1));
  const double width =
      kSectorBytes / flits_per_sector * clock.positive_real() / core.positive_real();
  to.set_whole("interconnect.request_width", width, kFromOne, {flit, clock, core});
  to.set_whole("interconnect.response_width", width, kFromOne, {flit, clock, core});
  // Its SMs share no port, and its L2 serves each request by itself, whole sector or not.
  to.set("interconnect.group_request_width", "1MiB", {flit});
  to.set("interconnect.group_response_width", "1MiB", {flit});
  to.set("l2.coalesced_reads", 1, {flit});
  to.set("l2.partial_write_clocks", 0, {flit});
  to.set("l2.repeated_store_clocks", 0, {flit});

  // It is the whole way to a hit in L2 and back; only the sum matters.
  const Setting trip = to.use("-gpgpu_l2_rop_latency");
  const double cycles = std::max(trip.real(), 3.0);
  if (cycles != trip.real()) to.remark({trip}, "the way to L2 and back takes at least 3 cycles");
  const double hop = std::round(cycles / 3);
  to.set("interconnect.latency", hop, {trip});
  to.set("l2.latency", cycles - 2 * hop, {trip});
}

}  // namespace warpsim::config::gpgpusim
