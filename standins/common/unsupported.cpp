// What a function that no source defines does when it is called.
#include <string_view>

#include "base/entry.h"
#include "base/log.h"
#include "common/status.h"

namespace warpsim {

int refuse_unsupported(const char* function) noexcept {
  const std::string_view name = function;
  log::error_once(fmt::format("{} is not supported", name));
  // The codes are those of the headers, which need not all be installed.
  if (name.starts_with("cublas")) return 15;
  if (name.starts_with("cudnn")) return 3000;
  return name.starts_with("cufft") ? 16 : 103;  // cuRAND has only its "type error"
}

}  // namespace warpsim
