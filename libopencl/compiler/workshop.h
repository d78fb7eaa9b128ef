// A temporary folder for a compiler's files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpsim::opencl {

class Workshop {
 public:
  // Throws std::runtime_error, as does write().
  Workshop();
  Workshop(const Workshop&) = delete;
  ~Workshop();

  [[nodiscard]] std::string path(std::string_view name) const;
  // Returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view bytes) const;
  // Reads the file and removes it, so that the next tool's failure cannot pass for success.
  [[nodiscard]] std::optional<std::string> take(std::string_view name) const;

 private:
  std::string folder_;
};

// The variable's value without spaces around it; empty if it is not set.
std::string setting(const char* variable);

}  // namespace warpsim::opencl
