#include "host/elements.h"

#include "base/narrow_floats.h"

namespace warpsim::standins::host {
namespace {

// The loop for a stride of one is apart, so that it vectorises.
template <class Stored, class Visit>
void for_each(const Run& run, Index count, Visit visit) {
  auto* const elements = static_cast<Stored*>(run.data);
  if (run.stride == 1) {
    for (Index i = 0; i < count; ++i) visit(i, elements[i]);
  } else {
    for (Index i = 0, stride = run.stride; i < count; ++i) visit(i, elements[i * stride]);
  }
}

}  // namespace

void Run::read(Index count, float* to) const {
  if (type == CUDA_R_32F) {
    for_each<float>(*this, count, [to](Index i, float value) { to[i] = value; });
  } else if (type == CUDA_R_16F) {
    for_each<u16>(*this, count, [to](Index i, u16 bits) { to[i] = half_to_float(bits); });
  } else {
    for_each<u16>(*this, count, [to](Index i, u16 bits) { to[i] = brain_to_float(bits); });
  }
}

void Run::write(Index count, const float* from) const {
  if (type == CUDA_R_32F) {
    for_each<float>(*this, count, [from](Index i, float& value) { value = from[i]; });
  } else if (type == CUDA_R_16F) {
    for_each<u16>(*this, count, [from](Index i, u16& bits) { bits = float_to_half(from[i]); });
  } else {
    for_each<u16>(*this, count, [from](Index i, u16& bits) { bits = float_to_brain(from[i]); });
  }
}

Run matrix_of(const View& view, Type type, Index batch) {
  if (view.is_indirect)
    return Run{static_cast<void* const*>(view.data)[batch], type}.from(view.offset);
  return Run{view.data, type}.from(batch * view.batch_stride);
}

}  // namespace warpsim::standins::host
