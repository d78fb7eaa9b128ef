#include "dnn/backend_descriptor.h"

#include <algorithm>

namespace warpsim::standins::dnn {
namespace {

// Attributes that a caller may set, from `first` to `last`.
struct Settable {
  Descriptor::Kind kind;
  Descriptor::Name first;
  Descriptor::Name last;
  Descriptor::ValueType type;  // a float may stand for a double
};

#define RANGE(kind, first, last, type) \
  { CUDNN_BACKEND_##kind##_DESCRIPTOR, CUDNN_ATTR_##first, CUDNN_ATTR_##last, CUDNN_TYPE_##type }
#define ONE(kind, name, type) RANGE(kind, kind##_##name, kind##_##name, type)
#define SOME(kind, first, last, type) RANGE(kind, kind##_##first, kind##_##last, type)
#define OPERATION(kind, name, first, last, type) \
  RANGE(OPERATION_##kind, OPERATION_##name##_##first, OPERATION_##name##_##last, type)

constexpr Settable kSettable[] = {
    ONE(TENSOR, BYTE_ALIGNMENT, INT64),
    ONE(TENSOR, DATA_TYPE, DATA_TYPE),
    SOME(TENSOR, DIMENSIONS, UNIQUE_ID, INT64),
    SOME(TENSOR, IS_VIRTUAL, IS_BY_VALUE, BOOLEAN),
    ONE(TENSOR, REORDERING_MODE, TENSOR_REORDERING_MODE),
    ONE(CONVOLUTION, COMP_TYPE, DATA_TYPE),
    ONE(CONVOLUTION, CONV_MODE, CONVOLUTION_MODE),
    SOME(CONVOLUTION, DILATIONS, SPATIAL_DIMS, INT64),
    ONE(POINTWISE, MODE, POINTWISE_MODE),
    ONE(POINTWISE, MATH_PREC, DATA_TYPE),
    ONE(POINTWISE, NAN_PROPAGATION, NAN_PROPOGATION),
    SOME(POINTWISE, RELU_LOWER_CLIP, RELU_LOWER_CLIP_SLOPE, DOUBLE),
    SOME(OPERATION_CONVOLUTION_FORWARD, ALPHA, BETA, DOUBLE),
    SOME(OPERATION_CONVOLUTION_FORWARD, CONV_DESC, Y, BACKEND_DESCRIPTOR),
    OPERATION(CONVOLUTION_BACKWARD_DATA, CONVOLUTION_BWD_DATA, ALPHA, BETA, DOUBLE),
    OPERATION(CONVOLUTION_BACKWARD_DATA, CONVOLUTION_BWD_DATA, CONV_DESC, DY, BACKEND_DESCRIPTOR),
    OPERATION(CONVOLUTION_BACKWARD_FILTER, CONVOLUTION_BWD_FILTER, ALPHA, BETA, DOUBLE),
    OPERATION(CONVOLUTION_BACKWARD_FILTER, CONVOLUTION_BWD_FILTER, CONV_DESC, DY,
              BACKEND_DESCRIPTOR),
    SOME(OPERATION_POINTWISE, PW_DESCRIPTOR, YDESC, BACKEND_DESCRIPTOR),
    SOME(OPERATION_POINTWISE, ALPHA1, ALPHA2, DOUBLE),
    OPERATION(NORM_FORWARD, NORM_FWD, MODE, MODE, NORM_MODE),
    OPERATION(NORM_FORWARD, NORM_FWD, PHASE, PHASE, NORM_FWD_PHASE),
    OPERATION(NORM_FORWARD, NORM_FWD, XDESC, YDESC, BACKEND_DESCRIPTOR),
    OPERATION(NORM_BACKWARD, NORM_BWD, MODE, MODE, NORM_MODE),
    OPERATION(NORM_BACKWARD, NORM_BWD, XDESC, DXDESC, BACKEND_DESCRIPTOR),
    RANGE(OPERATIONGRAPH, OPERATIONGRAPH_HANDLE, OPERATIONGRAPH_HANDLE, HANDLE),
    ONE(OPERATIONGRAPH, OPS, BACKEND_DESCRIPTOR),
    ONE(ENGINEHEUR, MODE, HEUR_MODE),
    ONE(ENGINEHEUR, OPERATION_GRAPH, BACKEND_DESCRIPTOR),
    ONE(ENGINE, OPERATION_GRAPH, BACKEND_DESCRIPTOR),
    ONE(ENGINE, GLOBAL_INDEX, INT64),
    ONE(ENGINECFG, ENGINE, BACKEND_DESCRIPTOR),
    ONE(ENGINECFG, KNOB_CHOICES, BACKEND_DESCRIPTOR),
    ONE(EXECUTION_PLAN, HANDLE, HANDLE),
    ONE(EXECUTION_PLAN, ENGINE_CONFIG, BACKEND_DESCRIPTOR),
    ONE(VARIANT_PACK, UNIQUE_IDS, INT64),
    ONE(VARIANT_PACK, DATA_POINTERS, VOID_PTR),
    ONE(VARIANT_PACK, WORKSPACE, VOID_PTR)};

// Callers make these to be filled in, though there is never anything to fill them with.
constexpr Descriptor::Kind kOnlyAnswers[] = {
    CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR,
    CUDNN_BACKEND_LAYOUT_INFO_DESCRIPTOR, CUDNN_BACKEND_INTERMEDIATE_INFO_DESCRIPTOR};

int bytes_of_value(Descriptor::ValueType type) {
  if (type == CUDNN_TYPE_BOOLEAN) return sizeof(bool);
  return type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE ||
                 type == CUDNN_TYPE_VOID_PTR
             ? 8
             : 4;
}

}  // namespace

Descriptor::Descriptor(Kind kind) : kind(kind) {
  require_support(std::ranges::count(kSettable, kind, &Settable::kind) +
                          std::ranges::count(kOnlyAnswers, kind) !=
                      0,
                  "the cudnnBackendDescriptorType_t {}, like every graph but a convolution or a "
                  "batch normalisation,",
                  static_cast<int>(kind));
}

void Descriptor::set(Name name, ValueType type, Index count, const void* values) {
  require(!is_final, CUDNN_STATUS_NOT_INITIALIZED);
  require_valid(count >= 0 && (values != nullptr || count == 0));
  const Settable* known = std::ranges::find_if(
      kSettable, [&](const Settable& row) { return row.first <= name && name <= row.last; });
  require_support(known != std::end(kSettable), "setting the cudnnBackendAttributeName_t {}",
                  static_cast<int>(name));
  require_valid(known->kind == kind && (known->type == type || (known->type == CUDNN_TYPE_DOUBLE &&
                                                                type == CUDNN_TYPE_FLOAT)));
  Attribute attribute{type, count};
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (Index i = 0; i < count; ++i) {
      const Descriptor& child = given(static_cast<const Descriptor* const*>(values)[i]);
      require(child.is_final, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
      attribute.children.push_back(std::make_shared<const Descriptor>(child));
    }
  } else {
    attribute.bytes.assign(static_cast<const char*>(values),
                           static_cast<const char*>(values) + count * bytes_of_value(type));
  }
  attributes_[name] = std::move(attribute);
}

void Descriptor::get(Name name, ValueType type, Index wanted, std::int64_t* count,
                     void* values) const {
  require(is_final, CUDNN_STATUS_NOT_INITIALIZED);
  require_support(has(name), "getting the cudnnBackendAttributeName_t {}", static_cast<int>(name));
  const Attribute& found = attribute(name);
  require_valid(found.type == type && wanted >= 0);
  const bool only_counts = wanted == 0 || values == nullptr;
  const Index written = only_counts ? 0 : std::min(wanted, found.count);
  give_if_wanted(count, only_counts ? found.count : written);
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    std::copy_n(found.bytes.data(), written * bytes_of_value(type), static_cast<char*>(values));
    return;
  }
  for (Index i = 0; i < written; ++i)
    given(static_cast<Descriptor**>(values)[i]) = *found.children[i];
}

void Descriptor::put(Name name, const std::vector<Descriptor>& children) {
  Attribute& attribute = attributes_[name] = {CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(children)};
  for (const Descriptor& child : children)
    attribute.children.push_back(std::make_shared<const Descriptor>(child));
}

double Descriptor::real(Name name, double usual) const {
  return has(name) && attribute(name).type == CUDNN_TYPE_FLOAT ? value<float>(name)
                                                               : value<double>(name, usual);
}

const Descriptor& Descriptor::child(Name name) const {
  require_valid(children(name).size() == 1);
  return *children(name)[0];
}

const Descriptor::Attribute& Descriptor::attribute(Name name) const {
  require_valid(has(name));
  return attributes_.at(name);
}

}  // namespace warpsim::standins::dnn
