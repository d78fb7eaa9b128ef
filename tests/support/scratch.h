// A temporary folder in which a test writes files and runs commands.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "base/error.h"

namespace warpsim::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  // Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  // In bash, with $ROOT, $PROGRAMS, `warpsim` on PATH and none of the simulator's variables.
  Outcome run(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

// The message of the Error that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace warpsim::test
