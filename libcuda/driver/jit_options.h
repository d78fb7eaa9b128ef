// The options of a load or a link.
#pragma once

#include <chrono>
#include <string_view>

#include "driver/call.h"

namespace warpsim::driver {

// It refers to the program's arrays, in which it also answers.
class JitOptions {
 public:
  JitOptions(unsigned count, const CUjit_option* options, void** values);

  // Runs a step of the work, and gives the program its time and the cause of its failure.
  void run(const std::function<void()>& step);

  std::string for_ptxas;  // those that change what PTX does or costs, as a command line

 private:
  struct Log {
    char* text = nullptr;
    u64 capacity = 0;
    void** filled = nullptr;

    void write(std::string_view message) const;
  };

  Log information_;
  Log errors_;
  void** milliseconds_ = nullptr;
  std::chrono::duration<float, std::milli> spent_{};
};

// All of a file that the program names. Throws.
std::string read_image(const char* path);

}  // namespace warpsim::driver
