// Sampler objects.
#include "platform/memory.h"

namespace warpsim::opencl {
namespace {

// `list` is what the program gave, if it gave one.
cl_sampler make_sampler(cl_context context, const cl_sampler_properties* settings,
                        const cl_sampler_properties* list) {
  const auto sampler = std::make_shared<Sampler>();
  sampler->context = get<Context>(context);
  sampler->properties = property_list(list, CL_INVALID_VALUE);
  for (; settings != nullptr && *settings != 0; settings += 2) {
    const cl_sampler_properties value = settings[1];
    if (*settings == CL_SAMPLER_NORMALIZED_COORDS && value <= CL_TRUE) {
      sampler->is_normalised = value;
    } else if (*settings == CL_SAMPLER_ADDRESSING_MODE) {
      require(value >= CL_ADDRESS_NONE && value <= CL_ADDRESS_MIRRORED_REPEAT);
      sampler->addressing = value;
    } else {
      require(*settings == CL_SAMPLER_FILTER_MODE &&
              (value == CL_FILTER_NEAREST || value == CL_FILTER_LINEAR));
      sampler->filter = value;
    }
  }
  return sampler->hand_out();
}

}  // namespace

u64 Sampler::kernel_handle() const {
  using enum exec::AddressMode;
  constexpr exec::AddressMode kModes[] = {kClamp, kClamp, kBorder, kWrap, kMirror};
  return exec::literal_sampler(
      is_normalised != CL_FALSE,
      filter == CL_FILTER_LINEAR ? exec::Filter::kLinear : exec::Filter::kNearest,
      kModes[addressing - CL_ADDRESS_NONE]);
}

}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties* list,
                                         cl_int* status) {
  return create(status, [&](Call&) { return make_sampler(context, list, list); });
}

cl_sampler clCreateSampler(cl_context context, cl_bool is_normalised, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int* status) {
  const cl_sampler_properties settings[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                            is_normalised,
                                            CL_SAMPLER_ADDRESSING_MODE,
                                            addressing,
                                            CL_SAMPLER_FILTER_MODE,
                                            filter,
                                            0};
  return create(status, [&](Call&) { return make_sampler(context, settings, nullptr); });
}

cl_int clRetainSampler(cl_sampler sampler) { return retain<Sampler>(sampler); }
cl_int clReleaseSampler(cl_sampler sampler) { return release<Sampler>(sampler); }

cl_int clGetSamplerInfo(cl_sampler handle, cl_sampler_info query, size_t room, void* out,
                        size_t* size) {
  return call([&](Call&) {
    const auto sampler = get<Sampler>(handle);
    const Reply reply{room, out, size};
    switch (query) {
      case CL_SAMPLER_REFERENCE_COUNT:
        return reply.number(sampler->references());
      case CL_SAMPLER_CONTEXT:
        return reply.handle(sampler->context->handle());
      case CL_SAMPLER_NORMALIZED_COORDS:
        return reply.number(sampler->is_normalised);
      case CL_SAMPLER_ADDRESSING_MODE:
        return reply.number(sampler->addressing);
      case CL_SAMPLER_FILTER_MODE:
        return reply.number(sampler->filter);
      case CL_SAMPLER_PROPERTIES:
        return reply.list(sampler->properties);
      default:
        refuse(CL_INVALID_VALUE);
    }
  });
}
