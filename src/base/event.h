// Something that happens, and the functions that want to hear of it.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

namespace warpsim {

// While one of these exists, the listeners that its thread adds end when `owner` does. With no
// owner, they last as long as their event.
class ListenerScope {
 public:
  using Owner = std::optional<std::weak_ptr<void>>;

  explicit ListenerScope(Owner owner);
  ListenerScope(const ListenerScope&) = delete;
  ~ListenerScope();

  static Owner current_owner();

 private:
  const Owner owner_;
  const ListenerScope* const outer_;
};

template <class Facts>
class Event {
 public:
  void listen(std::function<void(const Facts&)> function) {
    listeners_.remove_if([](const Listener& listener) { return listener.has_ended(); });
    listeners_.push_back({std::move(function), ListenerScope::current_owner()});
  }

  // The caller asks this first, so that an event that nobody hears costs one test.
  [[nodiscard]] bool is_heard() const { return !listeners_.empty(); }

  [[gnu::noinline]] void tell(const Facts& facts) const {
    for (const Listener& listener : listeners_) {
      if (!listener.has_ended()) listener.function(facts);
    }
  }

 private:
  struct Listener {
    std::function<void(const Facts&)> function;
    ListenerScope::Owner owner;

    [[nodiscard]] bool has_ended() const { return owner && owner->expired(); }
  };

  std::list<Listener> listeners_;  // A list, since a listener may add another.
};

}  // namespace warpsim
