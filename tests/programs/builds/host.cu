// Runs a kernel of its own, one of a library that it links, and one of each library named to it.
#include <dlfcn.h>

#include "square.h"

extern "C" [[gnu::weak]] void run_plugin(const char* where, int value);

// Named like the runtime's functions, but the program's own.
extern "C" [[gnu::noipa]] int cudaThree() { return 3; }

int main(int argc, char** argv) {
  print_square("program", cudaThree());
  if (run_plugin != nullptr) run_plugin("linked", 4);
  for (int i = 1; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW);
    reinterpret_cast<decltype(&run_plugin)>(dlsym(library, "run_plugin"))("opened", 4 + i);
    dlclose(library);
  }
}
