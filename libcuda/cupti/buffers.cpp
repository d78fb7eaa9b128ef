#include "cupti/buffers.h"

#include <cstring>
#include <utility>

namespace warpsim::cupti {

void Buffers::set_callbacks(CUpti_BuffersCallbackRequestFunc request,
                            CUpti_BuffersCallbackCompleteFunc complete) {
  const std::scoped_lock lock(mutex_);
  request_ = request;
  complete_ = complete;
}

void Buffers::reserve() {
  // A thread that is delivering may be waiting for the simulator, whose lock this one holds.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || reserved_ || request_ == nullptr) return;
  Buffer& buffer = reserved_.emplace();
  request_(&buffer.data, &buffer.size, &buffer.most_records);
}

bool Buffers::deliver(const std::vector<Record>& records) {
  const std::scoped_lock lock(mutex_);
  if (complete_ == nullptr) return false;
  for (auto next = records.begin(); next != records.end() || reserved_;) {
    reserve();
    const Buffer buffer = *std::exchange(reserved_, std::nullopt);
    std::size_t used = 0;
    const auto append = [&](const auto& record) {
      if (buffer.data == nullptr || used + sizeof record > buffer.size) return false;
      std::memcpy(buffer.data + used, &record, sizeof record);
      used += sizeof record;
      return true;
    };
    const auto last =
        next + (buffer.most_records == 0
                    ? records.end() - next
                    : std::min<std::ptrdiff_t>(buffer.most_records, records.end() - next));
    while (next != last && std::visit(append, *next)) ++next;
    if (used == 0) dropped_ += records.end() - std::exchange(next, records.end());
    if (buffer.data != nullptr) complete_(nullptr, 0, buffer.data, buffer.size, used);
    if (next == records.end()) break;
  }
  return true;
}

std::size_t Buffers::take_dropped_count() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(dropped_, 0);
}

}  // namespace warpsim::cupti
