// The rules that turn options into keys. docs/from-gpgpusim.md has them as a table.
#pragma once

#include "config/gpgpusim/translation.h"

namespace warpsim::config::gpgpusim {

// Each throws an Error that gives the line of a value that makes no sense.
void map_device(Translation& to);
void map_cores(Translation& to);
void map_caches(Translation& to);
void map_interconnect(Translation& to);
void map_dram(Translation& to);

inline Translation apply_rules(const Options& options, const Setting* substitute = nullptr) {
  Translation to(options, substitute);
  for (const auto rules : {map_device, map_cores, map_caches, map_interconnect, map_dram})
    rules(to);
  return to;
}

}  // namespace warpsim::config::gpgpusim
