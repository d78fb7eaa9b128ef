#include "common/types.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

#include "common/status.h"

namespace warpsim::standins {
namespace {

struct About {
  Type type;
  const char* name;
  int bytes;
  Type arithmetic;
};

constexpr About kTypes[] = {
    {CUDA_R_16F, "f16", 2, CUDA_R_32F},      {CUDA_R_16BF, "bf16", 2, CUDA_R_32F},
    {CUDA_R_32F, "f32", 4, CUDA_R_32F},      {CUDA_R_64F, "f64", 8, CUDA_R_64F},
    {CUDA_C_32F, "c32", 8, CUDA_C_32F},      {CUDA_C_64F, "c64", 16, CUDA_C_64F},
    {CUDA_R_8I, "s8", 1, CUDA_R_32I},        {CUDA_R_32I, "s32", 4, CUDA_R_32I},
    {CUDA_R_8F_E4M3, "e4m3", 1, CUDA_R_32F}, {CUDA_R_8F_E5M2, "e5m2", 1, CUDA_R_32F}};

const About& about(Type type) {
  const About* found = std::ranges::find(kTypes, type, &About::type);
  require_support(found != std::end(kTypes), "the cudaDataType {}", static_cast<int>(type));
  return *found;
}

template <class T>
T read(const void* pointer) {
  T value;
  std::memcpy(&value, pointer, sizeof value);
  return value;
}

std::complex<double> value_at(const void* pointer, Type type) {
  switch (type) {
    case CUDA_R_16F:
      return static_cast<double>(read<_Float16>(pointer));
    case CUDA_R_32F:
      return read<float>(pointer);
    case CUDA_R_64F:
      return read<double>(pointer);
    case CUDA_R_32I:
      return read<int>(pointer);
    case CUDA_C_32F:
      return read<std::complex<float>>(pointer);
    default:
      require_support(type == CUDA_C_64F, "a scalar of type {}", name_of(type));
      return read<std::complex<double>>(pointer);
  }
}

}  // namespace

int bytes_of(Type type) { return about(type).bytes; }
const char* name_of(Type type) { return about(type).name; }
Type arithmetic_of(Type type) { return about(type).arithmetic; }

bool is_complex(Type type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
bool is_eight_bit_float(Type type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

Type real_part_of(Type type) {
  return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

Scalar scalar_of(std::complex<double> value, Type type) {
  Scalar scalar;
  const auto put = [&scalar](auto typed) { std::memcpy(scalar.value, &typed, sizeof typed); };
  if (type == CUDA_R_32I) {
    put(static_cast<int>(value.real()));
  } else if (real_part_of(type) == CUDA_R_32F) {
    put(std::complex<float>(value));
  } else {
    put(value);
  }
  return scalar;
}

Scalar scalar_at(const void* pointer, bool is_on_device, Type stored, Type type) {
  return is_on_device ? Scalar{.device = pointer} : scalar_of(value_at(pointer, stored), type);
}

bool is_zero(const Scalar& scalar, Type type) {
  return scalar.device == nullptr && value_at(scalar.value, type) == 0.0;
}
bool is_one(const Scalar& scalar, Type type) {
  return scalar.device == nullptr && value_at(scalar.value, type) == 1.0;
}

kernels::Divisor divisor_of(Index value) {
  require_support(value <= INT_MAX, "a size of 2^31 or more");
  const std::uint64_t divisor = std::max<Index>(value, 1);
  const unsigned shift = std::bit_width(divisor - 1);
  return {static_cast<int>(divisor),
          static_cast<unsigned>((((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1),
          shift};
}

View part_of(View view, Type type, Index row, Index column) {
  const Index offset = row * view.row_stride + column * view.column_stride;
  if (view.is_indirect) {
    view.offset += offset;
  } else {
    view.data = moved(view.data, offset * bytes_of(type));
  }
  return view;
}

}  // namespace warpsim::standins
