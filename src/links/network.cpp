#include "links/network.h"

#include <algorithm>

namespace warpsim::links {
namespace {

using config::Option;

constexpr config::Range kNanoseconds{0, 1e9};

const Option<double> kBandwidth{
    "link.gb_per_second", "43", {0.001, 1e6}, "Between the host and the GPU, each way"};
const Option<double> kHeader{"link.header_bytes",
                             "7",
                             {0, 1024},
                             "What a kernel's access takes of the link beyond a copy of its data"};
const Option<double> kRoundTrip{"link.access_latency_ns", "1107", kNanoseconds,
                                "What a load from the host's memory takes beyond one from L2"};
const Option<double> kLeastRead{"link.read_interval_ns", "2.05", kNanoseconds,
                                "The least time between a kernel's reads of the host's memory"};
const Option<double> kLeastWrite{"link.write_interval_ns", "2.52", kNanoseconds,
                                 "The same for its writes"};

const Option<double> kNvlinkBandwidth{
    "nvlink.gb_per_second",
    "450",
    {0, 1e6},
    "Between a GPU and all its peers, each way; with 0 they use their links to the host"};
const Option<double> kNvlinkHeader{
    "nvlink.header_bytes", "16", {0, 1024}, "What each packet takes beyond its data"};
const Option<double> kNvlinkRoundTrip{"nvlink.access_latency_ns", "700", kNanoseconds,
                                      "What a load from a peer's memory takes beyond one from L2"};

// A copy goes in NVLink's largest packets.
constexpr double kLargestPayload = 256;

}  // namespace

Network::Network(const std::vector<config::Config>& devices) {
  for (const config::Config& config : devices) {
    pcie_.push_back({config[kBandwidth], config[kHeader], from_nanoseconds(config[kRoundTrip]),
                     from_nanoseconds(config[kLeastRead]), from_nanoseconds(config[kLeastWrite])});
    nvlink_.push_back({config[kNvlinkBandwidth], config[kNvlinkHeader],
                       from_nanoseconds(config[kNvlinkRoundTrip])});
  }
}

bool Network::has_nvlink(Node a, Node b) const {
  return a != kHost && b != kHost && nvlink_[a].gb_per_second > 0 && nvlink_[b].gb_per_second > 0;
}

Network::Route Network::route_of(Node from, Node to, bool via_host) {
  std::vector<Link>& links = has_nvlink(from, to) && !via_host ? nvlink_ : pcie_;
  return {from == kHost ? nullptr : &links[from], to == kHost ? nullptr : &links[to]};
}

Time Network::copy_time(Node from, Node to, u64 bytes, bool via_host) const {
  const bool is_by_nvlink = has_nvlink(from, to) && !via_host;
  Time longest{};
  for (const Node end : {from, to}) {
    if (end == kHost) continue;
    const Link& link = (is_by_nvlink ? nvlink_ : pcie_)[end];
    const double headers = is_by_nvlink ? link.header_bytes / kLargestPayload : 0;
    longest = std::max(longest, link.time_of(static_cast<double>(bytes) * (1 + headers)));
  }
  return longest;
}

Time Network::book_copy(Time start, Node from, Node to, u64 bytes, bool via_host) {
  const Time length = copy_time(from, to, bytes, via_host);
  const Route route = route_of(from, to, via_host);
  return std::max(route.from == nullptr ? start : route.from->out.book_copy(start, length),
                  route.to == nullptr ? start : route.to->in.book_copy(start, length));
}

// The packet enters the second link while it is still leaving the first.
Time Network::send(Time start, Route route, Time length) {
  if (length == Time{}) return start;
  if (route.from != nullptr) start = route.from->out.book_packet(start, length) - length;
  return route.to == nullptr ? start + length : route.to->in.book_packet(start, length);
}

Network::Answer Network::book_access(Time start, Node gpu, Node home, Packet packet, u32 bytes) {
  const bool is_by_nvlink = has_nvlink(gpu, home);
  const Route there = route_of(gpu, home);
  const Link& own = *there.from;
  const Link& slower =
      there.to != nullptr && there.to->gb_per_second < own.gb_per_second ? *there.to : own;
  const Time data = slower.time_of(bytes + slower.header_bytes);
  // PCIe's rates were measured with all that goes the other way. On NVLink, a read has a header.
  const Time request = is_by_nvlink ? slower.time_of(slower.header_bytes) : Time{};
  const Time outward = packet == Packet::kRead ? request : std::max(data, slower.least_write);
  const Time inward = packet == Packet::kWrite ? Time{} : std::max(data, slower.least_read);
  const Time sent = send(start, there, outward);
  // PCIe's writes are posted: nothing waits for their arrival.
  if (packet == Packet::kWrite && !is_by_nvlink) return {sent, false, inward, outward};
  return {send(sent, {there.to, there.from}, inward) + own.round_trip, is_by_nvlink, inward,
          outward};
}

}  // namespace warpsim::links
