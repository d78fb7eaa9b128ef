#include "base/event.h"

#include <utility>

namespace warpsim {
namespace {

thread_local const ListenerScope* innermost = nullptr;

}  // namespace

ListenerScope::ListenerScope(Owner owner)
    : owner_(std::move(owner)), outer_(std::exchange(innermost, this)) {}

ListenerScope::~ListenerScope() { innermost = outer_; }

ListenerScope::Owner ListenerScope::current_owner() {
  return innermost == nullptr ? std::nullopt : innermost->owner_;
}

}  // namespace warpsim
