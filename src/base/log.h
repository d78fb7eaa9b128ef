// Messages to the user. All go to standard error: standard output is the program's.
#pragma once

#include <string>
#include <string_view>

namespace warpsim::log {

void info(std::string_view message);
void error(std::string_view message);

// These print each distinct message once, since programs repeat their calls.
void warning_once(const std::string& message);
void error_once(const std::string& message);

}  // namespace warpsim::log
