// The entry points of cuDNN's graph interface. Engine 0 may use tensor cores, and so rounds floats
// to tf32; a convolution also has an engine 1, which does neither. They have no knobs.
#include "dnn/backend_graph.h"

using namespace warpsim::standins;
using namespace warpsim::standins::dnn;

namespace {

Descriptor& descriptor_at(void* handle) { return given(static_cast<Descriptor*>(handle)); }

Job job_of_engine(const Descriptor& engine, Pointers pointers = nullptr) {
  Job job = job_of(engine.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH), pointers);
  if (auto* convolution = std::get_if<Convolution>(&job))
    convolution->allows_tensor_cores = engine.value<Index>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX) == 0;
  return job;
}

Index engines_of(const Descriptor& graph) {
  return graph.value<Index>(CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT);
}

void put_number(Descriptor& descriptor, Descriptor::Name name, Index number) {
  descriptor.put(name, CUDNN_TYPE_INT64, std::vector{number});
}

void finalise_engine(Descriptor& engine) {
  const Index number = engine.value<Index>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
  const Index engines = engines_of(engine.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH));
  require_valid(number >= 0 && number < engines);
  std::vector notes{CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP};
  if (number + 1 < engines) notes.push_back(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  engine.put(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, notes);
  engine.put(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, std::vector<int>());
  engine.put(CUDNN_ATTR_ENGINE_KNOB_INFO, {});
  engine.put(CUDNN_ATTR_ENGINE_LAYOUT_INFO, {});
  engine.is_final = true;
}

void finalise_configuration(Descriptor& configuration) {
  const Job job = job_of_engine(configuration.child(CUDNN_ATTR_ENGINECFG_ENGINE));
  put_number(configuration, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE,
             std::visit([](const auto& each) { return each.workspace_bytes(); }, job));
  configuration.put(CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED, CUDNN_TYPE_INT32,
                    std::vector{Gpu::current().shared_per_block});
  configuration.put(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, {});
  configuration.put(CUDNN_ATTR_ENGINECFG_INTERMEDIATE_INFO, {});
  configuration.is_final = true;
}

std::vector<Descriptor> configurations_for(const Descriptor& graph) {
  std::vector<Descriptor> all;
  for (Index number = 0; number < engines_of(graph); ++number) {
    Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    engine.put(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {graph});
    put_number(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, number);
    finalise_engine(engine);
    all.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).put(CUDNN_ATTR_ENGINECFG_ENGINE, {engine});
    finalise_configuration(all.back());
  }
  return all;
}

void finalise(Descriptor& it) {
  switch (it.kind) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
      tensor_of(it);
      require_valid(it.value<Index>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) > 0);
      break;
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      convolution_of(it);
      break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      put_number(it, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT,
                 std::holds_alternative<Convolution>(job_of(it)) ? 2 : 1);
      break;
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
      it.put(CUDNN_ATTR_ENGINEHEUR_RESULTS,
             configurations_for(it.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)));
      break;
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
      return finalise_engine(it);
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
      return finalise_configuration(it);
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      put_number(it, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                 it.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                     .value<Index>(CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE));
      break;
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
      require_valid(it.list<Index>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS).size() ==
                    it.list<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).size());
      break;
    default:
      break;
  }
  it.is_final = true;
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           cudnnBackendDescriptor_t* descriptor) {
  return call([=] {
    void*& place = given(descriptor);
    place = new Descriptor(kind);
  });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return call([=] { delete static_cast<Descriptor*>(descriptor); });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return call([=] { finalise(descriptor_at(descriptor)); });
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* values) {
  return call([=] { descriptor_at(descriptor).set(name, type, count, values); });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t wanted,
                                       int64_t* count, void* values) {
  return call([=] { descriptor_at(descriptor).get(name, type, wanted, count, values); });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t execution_plan,
                                  cudnnBackendDescriptor_t variant_pack) {
  return call([=] {
    const Descriptor& plan = descriptor_at(execution_plan);
    const Descriptor& pack = descriptor_at(variant_pack);
    require(plan.is_final && pack.is_final, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
    const std::vector<Index> numbers = pack.list<Index>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const std::vector<void*> data = pack.list<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
    std::map<Index, void*> pointers;
    for (std::size_t i = 0; i < numbers.size(); ++i) pointers[numbers[i]] = data[i];
    void* workspace = pack.value<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, nullptr);
    std::visit(
        [&](const auto& job) {
          job.run(given(handle).stream, workspace,
                  plan.value<Index>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
        },
        job_of_engine(
            plan.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).child(CUDNN_ATTR_ENGINECFG_ENGINE),
            &pointers));
  });
}

}  // extern "C"
