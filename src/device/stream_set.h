// All streams of a system: which wait for which, and whose next command may be ready.
#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "device/device.h"

namespace warpsim::device {

class StreamSet {
 public:
  // It gets a stream's first command until that is done, and returns whether it has started it.
  using TryToStart = std::function<bool(Stream&, Command&)>;

  explicit StreamSet(std::shared_ptr<CommandOrder> order) : order_(std::move(order)) {}

  std::shared_ptr<Stream> create(const Context& context, bool waits_for_default, int priority);

  // The default stream and the ordinary ones wait for each other.
  void add_implicit_waits(const Stream& stream, Command& command) const;
  // The stream need not come from create().
  void append(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Command>& command);
  // Offers the first command of each stream, and drops those that are done, until nothing changes.
  void start_ready_commands(const TryToStart& try_to_start);

  [[nodiscard]] bool is_idle() const { return busy_.empty(); }
  [[nodiscard]] bool is_in_host_call() const;
  // Of each stream of a device, or of one context of it. Some may be null.
  [[nodiscard]] std::vector<std::shared_ptr<const Command>> last_commands(
      const Device& device, const Context* context) const;

 private:
  // Returns whether it must be looked at again: it has work, and does not follow another stream's.
  bool advance(const std::shared_ptr<Stream>& stream, const TryToStart& try_to_start,
               bool& has_changed);

  const std::shared_ptr<CommandOrder> order_;
  u64 created_ = 0;
  std::vector<std::weak_ptr<Stream>> all_;
  std::unordered_set<Stream*> busy_;             // with pending commands
  std::vector<std::shared_ptr<Stream>> active_;  // those of them that are no followers
};

}  // namespace warpsim::device
