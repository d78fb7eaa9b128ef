#include "base/error.h"

namespace warpsim {

void throw_error(Status status, const std::string& message) { throw Error(status, message); }

}  // namespace warpsim
