// Objects of the program's that graphs keep alive.
#include <climits>
#include <utility>

#include "common/graph.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

struct UserObject {
  std::weak_ptr<void> object;
  UserObjectReferences of_program;
};
using UserObjects = Handles<cudaUserObject_t, UserObject, cudaErrorInvalidValue>;

void retain(UserObjectReferences& references, cudaUserObject_t handle, unsigned count) {
  references.object = UserObjects::all()[handle].object.lock();
  references.count += count;
}

void release(UserObjectReferences& references, unsigned count) {
  require(count <= references.count);
  references.count -= count;
  // The object's end removes its handle, and with it perhaps `references`.
  if (references.count == 0) std::exchange(references.object, nullptr).reset();
}

void check_reference_count(unsigned count) { require(count != 0 && count <= INT_MAX); }

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                 unsigned count, unsigned flags) {
  return call([=](Call& call) {
    require(object != nullptr && destroy != nullptr && flags == cudaUserObjectNoDestructorSync);
    check_reference_count(count);
    const auto queue = std::make_shared<device::Stream>(device::Stream{call.device()});
    const cudaUserObject_t handle = *object = UserObjects::all().add({});
    const std::shared_ptr<void> life(data, [=, &scheduler = call.system.scheduler()](void*) {
      UserObjects::all().erase(handle);
      scheduler.spawn(queue, command_for([=] { destroy(data); }));
    });
    UserObjects::all()[handle] = {life, {life, count}};
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return call([=](Call&) {
    check_reference_count(count);
    retain(UserObjects::all()[object].of_program, object, count);
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return call([=](Call&) {
    check_reference_count(count);
    release(UserObjects::all()[object].of_program, count);
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  return call([=](Call&) {
    check_reference_count(count);
    UserObjectReferences& own = UserObjects::all()[object].of_program;
    require(flags == 0 || (flags == cudaGraphUserObjectMove && count <= own.count));
    retain(graph_of(graph).user_objects[object], object, count);
    if (flags == cudaGraphUserObjectMove) release(own, count);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return call([=](Call&) {
    check_reference_count(count);
    release(graph_of(graph).user_objects[object], count);
  });
}
