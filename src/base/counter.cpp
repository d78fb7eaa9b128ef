#include "base/counter.h"

#include "base/error.h"

namespace warpsim {

Counter::Counter(std::string_view name, std::string_view unit, std::string_view help,
                 std::string_view nsight)
    : name(name), unit(unit), help(help), nsight(nsight), index(enrolled<Counter>().size()) {
  enrolled<Counter>().push_back(this);
}

const Counter& Counter::named(std::string_view name) {
  for (const Counter* counter : enrolled<Counter>()) {
    if (counter->name == name) return *counter;
  }
  fail(Status::kNotFound, "there is no counter called {}", name);
}

Counts::Counts() : values_(enrolled<Counter>().size()) {}

u64 Counts::named(std::string_view name) const { return (*this)[Counter::named(name)]; }

Counts Counts::scaled(double factor) const {
  Counts result = *this;
  for (u64& value : result.values_) scale_count(value, factor);
  return result;
}

Counts& Counts::operator+=(const Counts& other) {
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
  return *this;
}

}  // namespace warpsim
