// All that lies beyond a GPU's own DRAM. The devices of a process share it.
#pragma once

#include "links/managed_memory.h"

namespace warpsim::links {

struct Fabric {
  Fabric(const std::vector<config::Config>& devices, std::function<u64(Node)> room)
      : network(devices),
        homes(devices.size()),
        managed(devices, network, homes, std::move(room)) {}

  Network network;
  Homes homes;
  ManagedMemory managed;
};

}  // namespace warpsim::links
