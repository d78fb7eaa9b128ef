// GPGPU-Sim's compound values. Each reader throws an Error that gives the line and the cause.
#pragma once

#include <optional>

#include "config/gpgpusim/options.h"

namespace warpsim::config::gpgpusim {

struct CacheString {
  double bytes = 0;
  u64 line_bytes = 0;
  u64 ways = 0;
  bool is_sectored = false;
  bool is_fifo = false;
  u64 mshr_entries = 0;
  u64 miss_queue = 0;
  u64 port_bytes = 0;

  // Nothing for `none`.
  static std::optional<CacheString> read(const Setting& setting);
};

// By name in lower case: `nbk`, `rcd` and so on.
std::map<std::string, u64> read_dram_timing(const Setting& setting);

struct AddressString {
  u64 interleave = 0;  // consecutive bytes of one channel
  u64 row_bytes = 0;

  static AddressString read(const Setting& setting);
};

}  // namespace warpsim::config::gpgpusim
