// A device's attributes. Its properties are made of them, so the two agree.
#pragma once

#include "common/call.h"

namespace warpsim::cuda {

// The two APIs number them alike. Throws for one that does not exist.
int attribute_of(const device::Device& device, int attribute);

// Throws for one that does not exist.
u64 limit_of(const device::Context& context, cudaLimit limit);

// What identifies one card.
cudaUUID_t uuid_of(const device::Device& device);
std::string pci_bus_id_of(const device::Device& device);

}  // namespace warpsim::cuda
