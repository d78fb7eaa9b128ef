// A varied key and its values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::sweep {

// It varies the whole GPU, and is no config key.
constexpr std::string_view kGpuKey = "gpu";

struct Axis {
  std::string key;
  std::vector<std::string> values;  // as typed

  // From `KEY=A,B,..`. Throws an Error, but does not check that the key or its values exist.
  static Axis of(const std::string& text);

  // The place of a value, which may be spelt another way, such as 1024KiB for 1MiB.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& value) const;
  // One for each value, with sizes in bytes. Empty unless the key takes numbers or sizes.
  [[nodiscard]] std::vector<double> numbers() const;
};

}  // namespace warpsim::sweep
