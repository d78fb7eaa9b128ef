// Config keys are declared where they are used. Checking and listing come from the declarations.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/registry.h"
#include "base/types.h"

namespace warpsim::config {

using Value = std::variant<bool, u32, double, Bytes, Cycles, std::string>;

struct Range {
  double least = 0;
  double most = 0;
};

// The default of a key that every GPU must state.
constexpr std::string_view kRequired;

// What all options have, whatever their type.
class Key {
 public:
  using Choices = std::vector<std::string_view> (*)();

  Key(const Key&) = delete;

  // Throws an Error that gives the cause but not the place.
  [[nodiscard]] Value parse(std::string_view text) const;
  // The values that are allowed, in words.
  [[nodiscard]] std::string allowed() const;

  // The place of a value among the key's choices.
  [[nodiscard]] u32 index_of(std::string_view choice) const;

  const std::string_view name;
  const std::string_view default_text;
  const std::string_view help;
  const std::size_t index;  // among all keys

 protected:
  Key(std::string_view name, std::string_view default_text, std::string_view help,
      const Value& sample, Range range, Choices choices);

 private:
  [[nodiscard]] Value parse_text(std::string_view text) const;

  std::size_t type_;  // the index in Value
  Range range_;
  Choices choices_;
};

template <class T>
class Option : public Key {
 public:
  Option(std::string_view name, std::string_view default_text, Range range, std::string_view help)
      : Key(name, default_text, help, T{}, range, nullptr) {}
  // For text and switches. With `choices`, the text must be one of them.
  Option(std::string_view name, std::string_view default_text, std::string_view help,
         Choices choices = nullptr)
      : Key(name, default_text, help, T{}, {}, choices) {}
};

std::optional<bool> parse_switch(std::string_view text);

// Text that parses back to the same value.
std::string to_text(const Value& value);

}  // namespace warpsim::config
