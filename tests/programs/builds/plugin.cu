// A shared library with a static runtime of its own.
#include "square.h"

extern "C" void run_plugin(const char* where, int value) { print_square(where, value); }
