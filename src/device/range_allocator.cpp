#include "device/range_allocator.h"

namespace warpsim::device {

RangeAllocator::Range RangeAllocator::erase(std::map<u64, Range>::iterator range) {
  const Range erased = range->second;
  by_size_.erase(erased);
  by_address_.erase(range);
  return erased;
}

void RangeAllocator::add(u64 address, u64 bytes) {
  if (const auto after = by_address_.find(address + bytes); after != by_address_.end()) {
    bytes += erase(after).bytes;
  }
  if (auto before = by_address_.lower_bound(address); before != by_address_.begin()) {
    if (--before; before->first + before->second.bytes == address) {
      address = before->first;
      bytes += erase(before).bytes;
    }
  }
  by_size_.insert(by_address_[address] = {bytes, additions_++, address});
}

std::optional<u64> RangeAllocator::take(u64 bytes) {
  const auto found = by_size_.lower_bound({bytes, 0, 0});
  if (found == by_size_.end()) return std::nullopt;
  const Range range = erase(by_address_.find(found->address));
  if (range.bytes > bytes) add(range.address + bytes, range.bytes - bytes);
  return range.address;
}

bool RangeAllocator::withdraw(u64 address, u64 bytes) {
  const auto found = by_address_.find(address);
  if (found == by_address_.end() || found->second.bytes != bytes) return false;
  erase(found);
  return true;
}

}  // namespace warpsim::device
