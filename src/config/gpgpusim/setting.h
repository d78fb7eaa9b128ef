// One value of a GPGPU-Sim config file: an option's, or that of a field within it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::config::gpgpusim {

struct Setting {
  std::string name;
  std::string text;
  std::string place;    // `file:line`
  u32 order = 0;        // in the file; 0 for a default
  std::string field{};  // empty for the whole option

  [[nodiscard]] bool is_stated() const { return order != 0; }
  // The option's name, and the field's after it.
  [[nodiscard]] std::string title() const;
  // Whether the other text is this value, perhaps in another base or letter case.
  [[nodiscard]] bool means(const std::string& other) const;
  // As C writes them: decimal, hexadecimal after 0x, octal after 0.
  [[nodiscard]] std::optional<s64> integer() const;

  // Each throws an Error that gives the place.
  [[nodiscard]] u64 number(u64 least = 0) const;
  // The same number, for arithmetic that must not wrap around.
  [[nodiscard]] double real(u64 least = 0) const { return static_cast<double>(number(least)); }
  [[nodiscard]] double positive_real() const;
  // `form` tells the user what was expected.
  [[nodiscard]] std::vector<Setting> parts(char separator, u32 least, u32 most,
                                           std::string_view form) const;
  // In upper case; it must be one of `allowed`.
  [[nodiscard]] char letter(std::string_view allowed) const;
  [[noreturn]] void refuse(std::string_view expected) const;
};

// Null if there is none of that name.
const Setting* find_field(const std::vector<Setting>& fields, std::string_view field);

}  // namespace warpsim::config::gpgpusim
