// A device's place on the PCI bus, as programs write it.
#pragma once

#include <charconv>
#include <optional>

#include "base/text.h"
#include "base/types.h"

namespace warpsim {

struct BusId {
  u32 domain = 0;
  u32 bus = 0;
  u32 slot = 0;

  // From domain:bus:slot.function in hexadecimal, where the domain or the function may be missing.
  static std::optional<BusId> parse(std::string_view text) {
    std::vector<u32> numbers;
    for (const std::string& field : split(text.substr(0, text.find('.')), ':')) {
      const char* end = field.data() + field.size();
      const auto [stop, error] = std::from_chars(field.data(), end, numbers.emplace_back(), 16);
      if (error != std::errc{} || stop != end) return std::nullopt;
    }
    if (numbers.size() == 2) numbers.insert(numbers.begin(), 0);
    if (numbers.size() != 3) return std::nullopt;
    return BusId{numbers[0], numbers[1], numbers[2]};
  }
};

}  // namespace warpsim
