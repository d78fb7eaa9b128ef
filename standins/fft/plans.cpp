// cuFFT's entry points.
#include <cufftXt.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "fft/shape.h"

using namespace warpsim::standins;
using namespace warpsim::standins::fft;

namespace {

constexpr Library kLibrary{"cufft",
                           {CUFFT_NOT_SUPPORTED, CUFFT_SETUP_FAILED, CUFFT_ALLOC_FAILED,
                            CUFFT_EXEC_FAILED, CUFFT_INTERNAL_ERROR}};

// Without a work area of the caller's, each transform borrows what it needs from the stream's pool.
struct Plan {
  std::optional<Shape> shape;
  CUstream stream = nullptr;
  Workspace workspace;
};

struct Plans {
  std::mutex mutex;
  std::map<cufftHandle, Plan> by_handle;
  cufftHandle last = 0;
};

// Never destroyed: programs destroy their plans from static destructors.
Plans& plans() {
  static auto* const all = new Plans;
  return *all;
}

template <class Body>
cufftResult call(Body body) {
  return guarded<cufftResult>(kLibrary, body);
}

Plan& plan_of(cufftHandle handle) {
  const std::scoped_lock lock(plans().mutex);
  require(plans().by_handle.contains(handle), CUFFT_INVALID_PLAN);
  return plans().by_handle[handle];
}

template <class T>
T& given(T* pointer) {
  require(pointer != nullptr, CUFFT_INVALID_VALUE);
  return *pointer;
}

Shape typed(cufftType type) {
  require(
      std::ranges::count(
          std::array{CUFFT_R2C, CUFFT_C2R, CUFFT_C2C, CUFFT_D2Z, CUFFT_Z2D, CUFFT_Z2Z}, type) != 0,
      CUFFT_INVALID_TYPE);
  const Type real =
      type == CUFFT_D2Z || type == CUFFT_Z2D || type == CUFFT_Z2Z ? CUDA_R_64F : CUDA_R_32F;
  if (type == CUFFT_R2C || type == CUFFT_D2Z) return {real, Form::kReal, Form::kHermitian};
  if (type == CUFFT_C2R || type == CUFFT_Z2D) return {real, Form::kHermitian, Form::kReal};
  return {real, Form::kComplex, Form::kComplex};
}

cufftType type_of(Type in, Type out, Type execution) {
  require_support(execution == CUDA_C_32F || execution == CUDA_C_64F || execution == CUDA_R_32F ||
                      execution == CUDA_R_64F,
                  "a transform in the cudaDataType {}", static_cast<int>(execution));
  require(real_part_of(in) == real_part_of(execution) &&
              real_part_of(out) == real_part_of(execution) && (is_complex(in) || is_complex(out)),
          CUFFT_INVALID_TYPE);
  const bool is_double = real_part_of(in) == CUDA_R_64F;
  if (!is_complex(in)) return is_double ? CUFFT_D2Z : CUFFT_R2C;
  if (!is_complex(out)) return is_double ? CUFFT_Z2D : CUFFT_C2R;
  return is_double ? CUFFT_Z2Z : CUFFT_C2C;
}

Shape basic(std::vector<Index> sizes, cufftType type, Index batches = 1) {
  Shape shape = typed(type);
  require(std::ranges::min(sizes) > 0 && batches > 0, CUFFT_INVALID_SIZE);
  shape.sizes = std::move(sizes);
  shape.batches = batches;
  return shape;
}

template <class Int>
Shape advanced(int rank, const Int* sizes, const Int* in_extents, Int in_stride, Int in_distance,
               const Int* out_extents, Int out_stride, Int out_distance, cufftType type,
               Int batches) {
  require(rank >= 1 && sizes != nullptr, CUFFT_INVALID_VALUE);
  require_support(rank <= 3, "a transform of {} dimensions", rank);
  Shape shape = basic({sizes, sizes + rank}, type, batches);
  if (in_extents == nullptr || out_extents == nullptr) return shape;
  require(in_stride > 0 && out_stride > 0, CUFFT_INVALID_VALUE);
  shape.layouts = {{{in_extents, in_extents + rank}, in_stride, in_distance},
                   {{out_extents, out_extents + rank}, out_stride, out_distance}};
  return shape;
}

Index workspace_of(const Shape& shape) {
  Queue queue(kLibrary, nullptr, {}, Queue::Mode::kOnlyMeasures);
  shape.run(queue, nullptr, nullptr, false);
  return queue.bytes_needed();
}

// `describe` gives the shape.
template <class Describe>
cufftResult estimate(size_t* bytes, Describe describe) {
  return call([&] { given(bytes) = workspace_of(describe()); });
}

template <class Describe>
cufftResult make(cufftHandle handle, size_t* bytes, Describe describe) {
  return call([&] {
    Plan& plan = plan_of(handle);
    require(!plan.shape, CUFFT_INVALID_PLAN);
    Shape shape = describe();
    plan.workspace.bytes = workspace_of(shape);
    plan.shape = std::move(shape);
    if (bytes != nullptr) *bytes = plan.workspace.bytes;
  });
}

template <class Describe>
cufftResult create(cufftHandle* handle, Describe describe) {
  cufftResult result = cufftCreate(handle);
  if (result != CUFFT_SUCCESS) return result;
  result = make(*handle, nullptr, describe);
  if (result != CUFFT_SUCCESS) cufftDestroy(*handle);
  return result;
}

cufftResult execute(cufftHandle handle, std::optional<cufftType> type, void* in, void* out,
                    int direction) {
  return call([=] {
    const Plan& plan = plan_of(handle);
    require(plan.shape.has_value(), CUFFT_INVALID_PLAN);
    const Shape& shape = *plan.shape;
    require(!type || (typed(*type).real == shape.real && typed(*type).in == shape.in),
            CUFFT_INVALID_TYPE);
    require(
        in != nullptr && out != nullptr && (shape.in != Form::kComplex || std::abs(direction) == 1),
        CUFFT_INVALID_VALUE);
    Queue queue(kLibrary, plan.stream, plan.workspace);
    shape.run(queue, in, out,
              shape.in == Form::kComplex ? direction == CUFFT_INVERSE : shape.out == Form::kReal);
  });
}

cufftResult give_property(int version, libraryPropertyType type, int* value) {
  return call([=] {
    require(static_cast<unsigned>(type) <= PATCH_LEVEL, CUFFT_INVALID_TYPE);
    given(value) = std::array{version / 1000, version / 100 % 10, version % 100}[type];
  });
}

constexpr int kVersionOfCuda12 = 11401;

}  // namespace

#define MAKERS(Name, shape, ...)                                                     \
  cufftResult cufftMakePlan##Name(cufftHandle plan, __VA_ARGS__, size_t* bytes) {    \
    return make(plan, bytes, [=] { return shape; });                                 \
  }                                                                                  \
  cufftResult cufftGetSize##Name(cufftHandle /*plan*/, __VA_ARGS__, size_t* bytes) { \
    return estimate(bytes, [=] { return shape; });                                   \
  }

#define PLANNERS(Name, shape, ...)                              \
  MAKERS(Name, shape, __VA_ARGS__)                              \
  cufftResult cufftPlan##Name(cufftHandle* plan, __VA_ARGS__) { \
    return create(plan, [=] { return shape; });                 \
  }                                                             \
  cufftResult cufftEstimate##Name(__VA_ARGS__, size_t* bytes) { \
    return estimate(bytes, [=] { return shape; });              \
  }

#define MANY(Int)                                                                          \
  int rank, Int *sizes, Int *in, Int in_stride, Int in_distance, Int *out, Int out_stride, \
      Int out_distance, cufftType type, Int batches
#define MANY_OF_ANY_TYPE                                                                           \
  int rank, Index *sizes, Index *in, Index in_stride, Index in_distance, Type in_type, Index *out, \
      Index out_stride, Index out_distance, Type out_type, Index batches, size_t *bytes,           \
      Type execution
#define ADVANCED(type) \
  advanced(rank, sizes, in, in_stride, in_distance, out, out_stride, out_distance, type, batches)

extern "C" {

PLANNERS(1d, basic({x}, type, batches), int x, cufftType type, int batches)
PLANNERS(2d, basic({x, y}, type), int x, int y, cufftType type)
PLANNERS(3d, basic({x, y, z}, type), int x, int y, int z, cufftType type)
PLANNERS(Many, ADVANCED(type), MANY(int))
MAKERS(Many64, ADVANCED(type), MANY(Index))

cufftResult cufftXtMakePlanMany(cufftHandle plan, MANY_OF_ANY_TYPE) {
  return make(plan, bytes, [=] { return ADVANCED(type_of(in_type, out_type, execution)); });
}

cufftResult cufftXtGetSizeMany(cufftHandle /*plan*/, MANY_OF_ANY_TYPE) {
  return estimate(bytes, [=] { return ADVANCED(type_of(in_type, out_type, execution)); });
}

cufftResult cufftCreate(cufftHandle* handle) {
  return call([=] {
    const std::scoped_lock lock(plans().mutex);
    plans().by_handle[given(handle) = ++plans().last];
  });
}

cufftResult cufftDestroy(cufftHandle handle) {
  return call([=] {
    const std::scoped_lock lock(plans().mutex);
    require(plans().by_handle.erase(handle) != 0, CUFFT_INVALID_PLAN);
  });
}

cufftResult cufftGetSize(cufftHandle handle, size_t* bytes) {
  return call([=] { given(bytes) = plan_of(handle).workspace.bytes; });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return call([=] { plan_of(handle).stream = stream; });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* area) {
  return call([=] { plan_of(handle).workspace.data = area; });
}

// A plan keeps no memory of its own either way.
cufftResult cufftSetAutoAllocation(cufftHandle handle, int /*allocates*/) {
  return call([=] { plan_of(handle); });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction) {
  return execute(plan, CUFFT_C2C, in, out, direction);
}
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out) {
  return execute(plan, CUFFT_R2C, in, out, 0);
}
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out) {
  return execute(plan, CUFFT_C2R, in, out, 0);
}
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out,
                         int direction) {
  return execute(plan, CUFFT_Z2Z, in, out, direction);
}
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out) {
  return execute(plan, CUFFT_D2Z, in, out, 0);
}
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out) {
  return execute(plan, CUFFT_Z2D, in, out, 0);
}
cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction) {
  return execute(plan, {}, in, out, direction);
}

cufftResult cufftGetVersion(int* version) {
  return call([=] { given(version) = CUFFT_VERSION; });
}
cufftResult cufftGetVersion_cuda12(int* version) {
  return call([=] { given(version) = kVersionOfCuda12; });
}
cufftResult cufftGetProperty(libraryPropertyType type, int* value) {
  return give_property(CUFFT_VERSION, type, value);
}
cufftResult cufftGetProperty_cuda12(libraryPropertyType type, int* value) {
  return give_property(kVersionOfCuda12, type, value);
}

}  // extern "C"
