#include "common/launch_attributes.h"

#include <algorithm>

#include "common/attributes.h"

namespace warpsim::cuda {
namespace {

bool can_have(AttributeOwner owner, cudaLaunchAttributeID id) {
  switch (id) {
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeNvlinkUtilCentricScheduling:
      return true;
    case cudaLaunchAttributeSynchronizationPolicy:
      return owner == AttributeOwner::kStream;
    case cudaLaunchAttributeCooperative:
    case cudaLaunchAttributeClusterDimension:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributePreferredClusterDimension:
    case cudaLaunchAttributeDeviceUpdatableKernelNode:
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      return owner != AttributeOwner::kStream;
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributeLaunchCompletionEvent:
      return owner == AttributeOwner::kLaunch;
  }
  return false;
}

bool is_valid(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value,
              const device::Device& device) {
  switch (id) {
    case cudaLaunchAttributeAccessPolicyWindow: {
      const cudaAccessPolicyWindow& window = value.accessPolicyWindow;
      const u64 largest = attribute_of(device, cudaDevAttrMaxAccessPolicyWindowSize);
      return window.num_bytes <= largest && window.hitRatio >= 0 && window.hitRatio <= 1 &&
             window.missProp != cudaAccessPropertyPersisting;
    }
    case cudaLaunchAttributeSynchronizationPolicy:
      return value.syncPolicy >= cudaSyncPolicyAuto &&
             value.syncPolicy <= cudaSyncPolicyBlockingSync;
    case cudaLaunchAttributeMemSyncDomainMap:
      return std::max(value.memSyncDomainMap.default_, value.memSyncDomainMap.remote) <
             attribute_of(device, cudaDevAttrMemSyncDomainCount);
    case cudaLaunchAttributeMemSyncDomain:
      return value.memSyncDomain <= cudaLaunchMemSyncDomainRemote;
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
      return value.clusterSchedulingPolicyPreference <= cudaClusterSchedulingPolicyLoadBalancing;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      return value.sharedMemCarveout <= 100 || static_cast<int>(value.sharedMemCarveout) == -1;
    default:
      return true;
  }
}

}  // namespace

cudaLaunchAttributeValue attribute_in(const Attributes& attributes, cudaLaunchAttributeID id,
                                      AttributeOwner owner) {
  require(can_have(owner, id));
  if (attributes.contains(id)) return attributes.at(id);
  cudaLaunchAttributeValue value{};
  // The driver reports -1, which is no policy, until one is set.
  if (id == cudaLaunchAttributeSynchronizationPolicy)
    std::fill_n(value.pad, sizeof value.syncPolicy, -1);
  if (id == cudaLaunchAttributeMemSyncDomainMap) value.memSyncDomainMap = {0, 1};
  return value;
}

exec::AccessWindow window_in(const Attributes& attributes) {
  const auto eviction_of = [](cudaAccessProperty property) {
    return property == cudaAccessPropertyPersisting  ? exec::Eviction::kLast
           : property == cudaAccessPropertyStreaming ? exec::Eviction::kFirst
                                                     : exec::Eviction::kDemote;
  };
  const cudaAccessPolicyWindow window =
      attribute_in(attributes, cudaLaunchAttributeAccessPolicyWindow, AttributeOwner::kLaunch)
          .accessPolicyWindow;
  return {exec::address_of(window.base_ptr), window.num_bytes, window.hitRatio,
          eviction_of(window.hitProp), eviction_of(window.missProp)};
}

void set_attribute(Attributes& attributes, cudaLaunchAttributeID id, cudaLaunchAttributeValue value,
                   AttributeOwner owner, const device::Device& device) {
  require(can_have(owner, id) && is_valid(id, value, device));
  if (id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
      value.deviceUpdatableKernelNode.deviceUpdatable != 0)
    fail(Status::kNotSimulated, "updating graphs from kernels is not supported");
  if (id == cudaLaunchAttributePriority)
    value.priority = std::clamp(value.priority, kGreatestPriority, kLeastPriority);
  attributes[id] = value;
}

}  // namespace warpsim::cuda
