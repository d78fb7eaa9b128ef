// The types of elements, and alphas and betas of them.
#pragma once

#include <library_types.h>

#include <complex>
#include <cstdint>

#include "kernels/arguments.h"

namespace warpsim::standins {

using kernels::Index;
using kernels::Scalar;
using kernels::View;
using Type = cudaDataType;

// Both throw for a type that the kernels do not have. The name is theirs.
int bytes_of(Type type);
const char* name_of(Type type);

bool is_complex(Type type);
bool is_eight_bit_float(Type type);
Type real_part_of(Type type);
// In which sums of such elements are made.
Type arithmetic_of(Type type);

Scalar scalar_of(std::complex<double> value, Type type);
// What a caller passed as `stored`, for a kernel that computes in `type`.
Scalar scalar_at(const void* pointer, bool is_on_device, Type stored, Type type);
// These know only values on the host.
bool is_zero(const Scalar& scalar, Type type);
bool is_one(const Scalar& scalar, Type type);

kernels::Divisor divisor_of(Index value);

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

inline void* moved(const void* pointer, Index bytes) {
  return static_cast<char*>(const_cast<void*>(pointer)) + bytes;
}

inline std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline View transposed(View view) {
  std::swap(view.row_stride, view.column_stride);
  return view;
}

// The part that starts at that element.
View part_of(View view, Type type, Index row, Index column);

}  // namespace warpsim::standins
