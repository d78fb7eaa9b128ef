// Tests of an instruction's name. A text that is mistyped would never match, so each is a template
// argument and enrols itself, and a unit test finds every one in the table of forms.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/registry.h"
#include "base/types.h"

namespace warpsim::lower {

// A string literal as a template argument.
template <std::size_t kSize>
struct Text {
  consteval Text(const char (&literal)[kSize]) { std::copy_n(literal, kSize, characters); }

  char characters[kSize]{};
};

// A text that lowering looks for in names.
struct Spelling {
  enum class Place : u8 { kOpcode, kStart, kWhole, kAnywhere };

  Spelling(std::string_view text, Place place) : text(text), place(place) {
    enrolled<Spelling>().push_back(this);
  }
  Spelling(const Spelling&) = delete;

  const std::string_view text;
  const Place place;
};

template <Text kText, Spelling::Place kPlace>
inline const Spelling kSpelling{kText.characters, kPlace};

// Each of these holds if it does for any of its texts.
template <Text... kStems>
bool starts_with(std::string_view name) {
  return (name.starts_with(kSpelling<kStems, Spelling::Place::kStart>.text) || ...);
}

template <Text... kNames>
bool equals(std::string_view name) {
  return ((name == kSpelling<kNames, Spelling::Place::kWhole>.text) || ...);
}

template <Text... kParts>
bool contains(std::string_view name) {
  return ((name.find(kSpelling<kParts, Spelling::Place::kAnywhere>.text) != name.npos) || ...);
}

template <Text... kParts>
bool ends_with(std::string_view name) {
  return (name.ends_with(kSpelling<kParts, Spelling::Place::kAnywhere>.text) || ...);
}

// Whether what comes before the first dot is one of these.
template <Text... kOpcodes>
bool has_opcode(std::string_view name) {
  const std::string_view opcode = name.substr(0, name.find('.'));
  return ((opcode == kSpelling<kOpcodes, Spelling::Place::kOpcode>.text) || ...);
}

}  // namespace warpsim::lower
