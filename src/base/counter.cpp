#include "base/counter.h"

#include "base/error.h"

namespace warpsim {

const Counter& Counter::named(std::string_view name) {
  for (const Counter* counter : enrolled<Counter>()) {
    if (counter->name == name) return *counter;
  }
  fail(Status::kNotFound, "there is no counter called {}", name);
}

u64 Counts::named(std::string_view name) const { return (*this)[Counter::named(name)]; }

Counts& Counts::operator+=(const Counts& other) {
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
  return *this;
}

}  // namespace warpsim
