// Something that happens, and the functions that want to hear of it.
#pragma once

#include <functional>
#include <vector>

namespace warpsim {

template <class Facts>
class Event {
 public:
  void listen(std::function<void(const Facts&)> listener) {
    listeners_.push_back(std::move(listener));
  }

  // The caller asks this first, so that an event that nobody hears costs one test.
  [[nodiscard]] bool is_heard() const { return !listeners_.empty(); }

  [[gnu::noinline]] void tell(const Facts& facts) const {
    for (const auto& listener : listeners_) listener(facts);
  }

 private:
  std::vector<std::function<void(const Facts&)>> listeners_;
};

}  // namespace warpsim
