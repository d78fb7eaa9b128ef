// The links of the machine: each GPU's PCIe link to the host, and its NVLink ports into one switch.
#pragma once

#include <cmath>
#include <vector>

#include "config/config.h"
#include "links/channel.h"
#include "links/node.h"

namespace warpsim::links {

inline Time from_nanoseconds(double nanoseconds) { return Time(std::llround(1000 * nanoseconds)); }

class Network {
 public:
  enum class Packet : u8 { kRead, kWrite, kAtomic };

  struct Answer {
    Time at;
    bool is_by_nvlink;
    Time inward;  // for which it took the GPU's link, in each direction
    Time outward;
  };

  explicit Network(const std::vector<config::Config>& devices);

  // Whether NVLink joins the two. Else they reach each other through their links to the host.
  [[nodiscard]] bool has_nvlink(Node a, Node b) const;

  // What a copy takes on idle links, without its latency. With `via_host` it avoids NVLink.
  [[nodiscard]] Time copy_time(Node from, Node to, u64 bytes, bool via_host = false) const;
  // Takes the links for it, and returns when it ends.
  Time book_copy(Time start, Node from, Node to, u64 bytes, bool via_host = false);
  // A kernel on `gpu` accesses some bytes of one line at `home`.
  Answer book_access(Time start, Node gpu, Node home, Packet packet, u32 bytes);

 private:
  struct Link {
    double gb_per_second;
    double header_bytes;
    Time round_trip;
    Time least_read{};
    Time least_write{};
    Channel in{};
    Channel out{};

    [[nodiscard]] Time time_of(double bytes) const {
      return from_nanoseconds(bytes / gb_per_second);
    }
  };

  // Either is null at the host's end.
  struct Route {
    Link* from;
    Link* to;
  };

  [[nodiscard]] Route route_of(Node from, Node to, bool via_host = false);
  static Time send(Time start, Route route, Time length);

  std::vector<Link> pcie_;
  std::vector<Link> nvlink_;
};

}  // namespace warpsim::links
