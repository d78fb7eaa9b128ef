// The `-name value` pairs of a GPGPU-Sim config file, and which of them have been used.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::config::gpgpusim {

// An option's value, or a field of it.
struct Setting {
  std::string name;
  std::string text;
  std::string place;  // `file:line`
  u32 order = 0;      // in the file; 0 for a default

  // Each throws an Error that gives the place.
  [[nodiscard]] u64 number(u64 least = 0) const;
  [[nodiscard]] double positive_real() const;
  // `form` tells the user what was expected.
  [[nodiscard]] std::vector<Setting> fields(char separator, u32 least, u32 most,
                                            std::string_view form) const;
  // In upper case; it must be one of `allowed`.
  [[nodiscard]] char letter(std::string_view allowed) const;
  [[noreturn]] void refuse(std::string_view expected) const;
};

class Options {
 public:
  // Throws an Error that gives the line of an unknown option, or of a value of the wrong kind.
  Options(const std::string& file, const std::string& text);

  // The last value that the file gives, else GPGPU-Sim's default.
  Setting use(std::string_view name);
  [[nodiscard]] const Setting* stated(std::string_view name) const;
  [[nodiscard]] bool is_empty() const { return settings_.empty(); }
  // The names of what the file states and nobody used, sorted.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  void read(const std::string& file, const std::string& text);
  void include(const Setting& setting, const std::string& from);

  std::string file_;
  std::map<std::string, Setting> settings_;
  std::set<std::string> used_;
  u32 count_ = 0;
  u32 includes_ = 0;
};

}  // namespace warpsim::config::gpgpusim
