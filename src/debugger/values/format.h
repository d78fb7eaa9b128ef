// Values as text, in gdb's manner.
#pragma once

#include "debugger/values/value.h"

namespace warpsim::debugger {

// The letters of `print/x`.
constexpr std::string_view kFormats = "xduotcfa";

// With a `format` of 0, each scalar is shown as its type is.
std::string formatted(const Value& value, Environment& environment, char format = 0);
// The same for a value that `find` may refuse to give: the reason then stands in its place.
std::string formatted(const std::function<Value()>& find, Environment& environment,
                      char format = 0);

// The text up to a zero, in quotes. `length` gets its bytes.
std::string string_at(u64 address, Environment& environment, u64& length);

}  // namespace warpsim::debugger
