// The attributes that a launch, a kernel node or a stream can have.
#pragma once

#include <map>

#include "common/call.h"

namespace warpsim::cuda {

constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

// Those that the program set.
using Attributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

enum class AttributeOwner : u8 { kStream, kNode, kLaunch };

// Both throw for an attribute that this kind of owner does not have.
cudaLaunchAttributeValue attribute_in(const Attributes& attributes, cudaLaunchAttributeID id,
                                      AttributeOwner owner);
void set_attribute(Attributes& attributes, cudaLaunchAttributeID id, cudaLaunchAttributeValue value,
                   AttributeOwner owner, const device::Device& device);

// The access policy window; it is empty if there is none.
exec::AccessWindow window_in(const Attributes& attributes);

}  // namespace warpsim::cuda
