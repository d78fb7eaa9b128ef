// Loads plug-ins: shared libraries whose policies, probes, observers, keys and counters enrol
// themselves as the built-in ones do.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace warpsim::config {

// Call it before any config is read. A file that is loaded already is left alone. Throws an Error
// that names the file.
void load_plugins(const std::vector<std::string>& files);

// The file whose static constructors are running, or else an empty text.
std::string_view plugin_being_loaded();

// Call these while handling an exception. One that is not our own Error becomes an Error that
// names the plug-ins, since they are the likely cause.
Error current_error();
std::string text_of_current_exception();

bool has_plugins();

}  // namespace warpsim::config
