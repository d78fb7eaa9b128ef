#include "device/stream_set.h"

#include <algorithm>
#include <utility>

namespace warpsim::device {
namespace {

using State = Command::State;

}  // namespace

std::shared_ptr<Stream> StreamSet::create(const Context& context, bool waits_for_default,
                                          int priority) {
  std::erase_if(all_, [](const std::weak_ptr<Stream>& stream) { return stream.expired(); });
  // Whatever waits for all streams has also waited for one that is gone.
  const auto destroy = [order = order_](Stream* stream) {
    if (order->is_kept && stream->last) order->orphans.learn(stream->last->precedence);
    delete stream;
  };
  std::shared_ptr<Stream> stream(
      new Stream{context.device, &context, ++created_, waits_for_default, priority}, destroy);
  all_.push_back(stream);
  return stream;
}

void StreamSet::add_implicit_waits(const Stream& stream, Command& command) const {
  if (stream.id != 0) {
    if (stream.waits_for_default) command.after.push_back(stream.context->default_stream->last);
    return;
  }
  command.precedence.learn(order_->orphans);
  for (const std::weak_ptr<Stream>& each : all_) {
    const std::shared_ptr<Stream> other = each.lock();
    if (other && other->waits_for_default && other->context == stream.context)
      command.after.push_back(other->last);
  }
}

void StreamSet::append(const std::shared_ptr<Stream>& stream,
                       const std::shared_ptr<Command>& command) {
  if (busy_.insert(stream.get()).second) active_.push_back(stream);
  stream->pending.push_back(command);
  stream->last = command;
}

bool StreamSet::advance(const std::shared_ptr<Stream>& stream, const TryToStart& try_to_start,
                        bool& has_changed) {
  for (; !stream->pending.empty(); stream->pending.pop_front()) {
    Command& command = *stream->pending.front();
    if (command.state != State::kDone) has_changed |= try_to_start(*stream, command);
    if (command.state == State::kWaiting && !command.after.empty() &&
        command.after.back()->state != State::kDone) {
      command.after.back()->followers.push_back(stream);
      return false;
    }
    if (command.state != State::kDone) return true;
    std::ranges::move(std::exchange(command.followers, {}), std::back_inserter(active_));
  }
  busy_.erase(stream.get());
  return false;
}

void StreamSet::start_ready_commands(const TryToStart& try_to_start) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    // A command may spawn more, or have followers, so the list can grow.
    for (std::size_t i = 0; i < active_.size(); ++i) {  // NOLINT(modernize-loop-convert)
      const std::shared_ptr<Stream> stream = active_[i];
      if (!advance(stream, try_to_start, has_changed)) active_[i] = nullptr;
    }
    std::erase(active_, nullptr);
  }
}

bool StreamSet::is_in_host_call() const {
  return std::ranges::any_of(active_, [](const std::shared_ptr<Stream>& stream) {
    const Command& first = *stream->pending.front();
    return first.is<HostCall>() && first.state == State::kRunning;
  });
}

std::vector<std::shared_ptr<const Command>> StreamSet::last_commands(const Device& device,
                                                                     const Context* context) const {
  std::vector<std::shared_ptr<const Command>> marks;
  const auto add = [&](const Stream& stream) {
    if (&stream.device == &device && (context == nullptr || stream.context == context))
      marks.push_back(stream.last);
  };
  for (const std::shared_ptr<Context>& each : device.contexts()) add(*each->default_stream);
  for (const std::weak_ptr<Stream>& each : all_) {
    if (const std::shared_ptr<Stream> stream = each.lock()) add(*stream);
  }
  // A stream may have been destroyed, and its work go on.
  for (const Stream* stream : busy_) add(*stream);
  return marks;
}

}  // namespace warpsim::device
