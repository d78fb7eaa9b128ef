// The names and texts of the driver's errors.
#include <algorithm>
#include <span>

#include "driver/call.h"

namespace {

struct ErrorText {
  CUresult code;
  const char* text;
};

constexpr ErrorText kNames[] = {
#include "driver_errors.inc"
};

// The others read as the runtime's errors of the same numbers.
constexpr ErrorText kOwnTexts[] = {
    {CUDA_ERROR_CONTEXT_ALREADY_CURRENT, "context already current"},
};

const char* find(std::span<const ErrorText> entries, CUresult code) {
  const auto entry = std::ranges::find(entries, code, &ErrorText::code);
  return entry == entries.end() ? nullptr : entry->text;
}

}  // namespace

CUresult cuGetErrorName(CUresult code, const char** name) {
  if (name != nullptr) *name = find(kNames, code);
  return name != nullptr && *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char** text) {
  if (const CUresult unknown = cuGetErrorName(code, text)) return unknown;
  *text = find(kOwnTexts, code);
  if (*text == nullptr) *text = cudaGetErrorString(static_cast<cudaError_t>(code));
  return CUDA_SUCCESS;
}
