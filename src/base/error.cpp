#include "base/error.h"

namespace warpsim {

void fail_formatted(Status status, fmt::string_view format, fmt::format_args args) {
  throw Error(status, fmt::vformat(format, args));
}

}  // namespace warpsim
