// One GPU's values for all declared keys.
#pragma once

#include <initializer_list>
#include <map>
#include <ranges>
#include <string>
#include <string_view>

#include "config/option.h"

namespace warpsim::config {

class Config {
 public:
  struct Entry {
    const Key* key = nullptr;
    Value value;
    std::string place;  // `file:line`, `--set`, or empty for a default
    u32 order = 0;
  };

  // Holds the defaults.
  Config();

  // Throws an Error that starts with `place`.
  void set(std::string_view name, std::string_view text, const std::string& place);
  // Throws unless every required key is set and every Constraint holds.
  void check(const std::string& source) const;
  // Unless `holds`, blames the one of `keys` that was set last.
  void require(bool holds, std::initializer_list<const Key*> keys, std::string_view rule) const;

  template <class T>
  const T& operator[](const Option<T>& option) const {
    return std::get<T>(entries_.at(option.index).value);
  }
  [[nodiscard]] bool has(const Key& key) const {
    return key.index < entries_.size() && entries_[key.index].key != nullptr;
  }
  [[nodiscard]] const Value& value_of(const std::string& name) const;
  // Those with a value, in no particular order.
  [[nodiscard]] auto unsorted_entries() const {
    return entries_ | std::views::filter([](const Entry& entry) { return entry.key != nullptr; });
  }
  // A copy of them, by name.
  [[nodiscard]] std::map<std::string_view, Entry> entries() const;

  // A config file that gives this config, each key with its meaning.
  [[nodiscard]] std::string to_file() const;

 private:
  std::vector<Entry> entries_;  // by Key::index; one without a value has no key
  u32 settings_ = 0;
};

// A rule about several keys, declared beside them.
class Constraint {
 public:
  explicit Constraint(void (*check)(const Config&));
  Constraint(const Constraint&) = delete;

  void (*const check)(const Config&);
};

}  // namespace warpsim::config
