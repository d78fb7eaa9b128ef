// What `warpsim run` does for --sanitize, --trace and --observe.
#pragma once

#include "cli/command.h"
#include "config/settings.h"

namespace warpsim::cli {

void add_observer_options(po::options_description& options);
void export_observer_options(const Arguments& arguments);

// Once the run is sure to start: checks the names, and empties the trace.
void prepare_observers(const config::Settings& settings);

// The program's wait status, or a failure if it succeeded and a sanitizer in any of its processes
// found something.
int with_verdict(int wait_status);

}  // namespace warpsim::cli
