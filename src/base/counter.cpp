#include "base/counter.h"

#include "base/error.h"

namespace warpsim {

u64 Counts::named(std::string_view name) const {
  for (const Counter* counter : enrolled<Counter>()) {
    if (counter->name == name) return values_[counter->index];
  }
  fail(Status::kNotFound, "there is no counter called {}", name);
}

Counts& Counts::operator+=(const Counts& other) {
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
  return *this;
}

}  // namespace warpsim
