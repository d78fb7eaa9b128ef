#include "driver/jit_options.h"

#include <cstring>
#include <system_error>

#include "base/system.h"

namespace warpsim::driver {

JitOptions::JitOptions(unsigned count, const CUjit_option* options, void** values) {
  require(count == 0 || (options != nullptr && values != nullptr));
  for (unsigned i = 0; i < count; ++i) {
    // A number takes the place of a pointer.
    const u32 number = exec::address_of(values[i]);
    switch (options[i]) {
      case CU_JIT_INFO_LOG_BUFFER:
        information_.text = static_cast<char*>(values[i]);
        break;
      case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
        information_ = {information_.text, number, &values[i]};
        break;
      case CU_JIT_ERROR_LOG_BUFFER:
        errors_.text = static_cast<char*>(values[i]);
        break;
      case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
        errors_ = {errors_.text, number, &values[i]};
        break;
      case CU_JIT_WALL_TIME:
        milliseconds_ = &values[i];
        break;
      case CU_JIT_MAX_REGISTERS:
        if (number != 0) for_ptxas += fmt::format(" -maxrregcount {}", number);
        break;
      case CU_JIT_OPTIMIZATION_LEVEL:
        if (number == 0) for_ptxas += " -O0";
        break;
      case CU_JIT_CACHE_MODE:
        if (number == CU_JIT_CACHE_OPTION_CG) for_ptxas += " -dlcm cg";
        break;
      case CU_JIT_GLOBAL_SYMBOL_COUNT:
        if (number != 0) fail(Status::kNotSimulated, "CU_JIT_GLOBAL_SYMBOL_NAMES is not supported");
        break;
      default:
        require(static_cast<u32>(options[i]) < CU_JIT_NUM_OPTIONS);
    }
  }
}

void JitOptions::Log::write(std::string_view message) const {
  if (text == nullptr || capacity == 0) return;
  const size_t length = message.copy(text, capacity - 1);
  text[length] = '\0';
  *filled = exec::host_pointer(length);
}

void JitOptions::run(const std::function<void()>& step) {
  information_.write("");
  errors_.write("");
  const auto start = std::chrono::steady_clock::now();
  try {
    step();
  } catch (const Error& error) {
    errors_.write(error.what());
    throw;
  }
  spent_ += std::chrono::steady_clock::now() - start;
  const float milliseconds = spent_.count();
  if (milliseconds_ != nullptr) std::memcpy(milliseconds_, &milliseconds, sizeof milliseconds);
}

std::string read_image(const char* path) {
  require(path != nullptr);
  try {
    return read_file(path);
  } catch (const std::system_error&) {
    throw Refusal{cudaErrorFileNotFound};
  }
}

}  // namespace warpsim::driver
