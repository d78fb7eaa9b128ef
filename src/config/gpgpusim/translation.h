// What the rules make of a file: our keys, and a record of the values that they did not keep to.
#pragma once

#include <set>

#include <fmt/format.h>

#include "config/gpgpusim/options.h"
#include "config/option.h"

namespace warpsim::config::gpgpusim {

class Translation {
 public:
  using Sources = std::vector<Setting>;

  struct Assignment {
    std::string key;
    std::string value;
    std::string place;
  };
  // What the model does in place of what the sources ask for.
  struct Remark {
    Sources sources;
    std::string text;
  };

  // The rules get `substitute`, if there is one, in place of the file's value for that field.
  explicit Translation(const Options& options, const Setting* substitute = nullptr)
      : options_(options), substitute_(substitute) {}

  [[nodiscard]] bool is_stated(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name, std::string_view field) const;
  // The field must exist. From now on, it counts as honoured unless a remark says otherwise.
  Setting use(const std::string& name, std::string_view field = "");

  // A wrong value is blamed on the one of its sources that the file states last.
  template <class T>
  void set(const std::string& key, const T& value, const Sources& sources) {
    assign(key, fmt::format("{}", value), sources);
  }
  void copy(const std::string& key, const std::string& name);
  // These take the nearest value in the range, and remark on it if that is another.
  void set_whole(const std::string& key, double value, Range range, const Sources& sources);
  void set_power_of_two(const std::string& key, double value, Range range, const Sources& sources);
  void set_nearest(const std::string& key, double value, double wanted, const Sources& sources);
  void remark(const Sources& sources, std::string text);

  [[nodiscard]] const std::vector<Assignment>& assignments() const { return assignments_; }
  [[nodiscard]] const std::vector<Remark>& remarks() const { return remarks_; }
  [[nodiscard]] bool has_used(const Setting& field) const { return used_.contains(field.title()); }

 private:
  void assign(const std::string& key, std::string value, const Sources& sources);

  const Options& options_;
  const Setting* substitute_;
  std::set<std::string> used_;
  std::vector<Assignment> assignments_;
  std::vector<Remark> remarks_;
};

// For a key that refuses what is too large by itself.
constexpr Range kFromOne{1, 1e300};

}  // namespace warpsim::config::gpgpusim
