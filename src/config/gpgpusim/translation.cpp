#include "config/gpgpusim/translation.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace warpsim::config::gpgpusim {

bool Translation::is_stated(const std::string& name) const {
  return options_.stated().contains(name);
}

bool Translation::has(const std::string& name, std::string_view field) const {
  return find_field(options_.fields(name), field) != nullptr;
}

Setting Translation::use(const std::string& name, std::string_view field) {
  const std::vector<Setting> fields = options_.fields(name);
  const Setting* found = find_field(fields, field);
  if (found == nullptr) fail(Status::kNotFound, "{} has no field '{}'", name, field);
  Setting setting = *found;
  if (substitute_ != nullptr && substitute_->title() == setting.title())
    setting.text = substitute_->text;
  used_.insert(setting.title());
  return setting;
}

void Translation::assign(const std::string& key, std::string value, const Sources& sources) {
  const Setting& last = *std::ranges::max_element(sources, {}, &Setting::order);
  assignments_.push_back({key, std::move(value), fmt::format("{}: {}", last.place, last.name)});
}

void Translation::copy(const std::string& key, const std::string& name) {
  const Setting setting = use(name);
  set(key, setting.number(), {setting});
}

void Translation::set_whole(const std::string& key, double value, Range range,
                            const Sources& sources) {
  set_nearest(key, std::clamp(std::round(value), range.least, range.most), value, sources);
}

void Translation::set_power_of_two(const std::string& key, double value, Range range,
                                   const Sources& sources) {
  const double within = std::clamp(value, range.least, range.most);
  set_nearest(key, std::ldexp(1, std::ilogb(within)), value, sources);
}

void Translation::set_nearest(const std::string& key, double value, double wanted,
                              const Sources& sources) {
  set(key, value, sources);
  // A quotient of two clocks can miss a whole number by a rounding error.
  if (std::abs(value - wanted) > 1e-9)
    remark(sources, fmt::format("{} cannot be {:.6g}, and is {}", key, wanted, value));
}

void Translation::remark(const Sources& sources, std::string text) {
  remarks_.push_back({sources, std::move(text)});
}

}  // namespace warpsim::config::gpgpusim
