// The options that GPGPU-Sim knows: their names, the kinds of their values, and their defaults.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace warpsim::config::gpgpusim {

enum class Kind { kSwitch, kNumber, kText };

struct Term {
  std::string name;  // as GPGPU-Sim 4.2 spells it
  Kind kind;
  std::string_view default_text;  // empty if it is not recorded
};

// By each of their names in lower case.
const std::map<std::string, Term>& vocabulary();

// Takes any letter case, and earlier versions' names. Throws an Error that gives the nearest.
const Term& find_term(std::string_view name);

}  // namespace warpsim::config::gpgpusim
