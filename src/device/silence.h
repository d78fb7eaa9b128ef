// How long the host may make no call before the devices run on without it. Until then, which work
// overlaps does not depend on the wall clock. But a host that polls memory is silent too, and would
// wait that long each time.
#pragma once

#include <chrono>

#include "device/address_space.h"
#include "device/stream.h"

namespace warpsim::device {

class Silence {
 public:
  explicit Silence(const AddressSpace& memory) : memory_(memory) {}

  // Returns whether the host could see the command's effect without a call, and none before it.
  bool note(const Command& command);
  // The devices have nothing left to do.
  void note_idle() { may_be_polled_ = false; }
  // The limit has passed. A program that polls once will do so again.
  void note_passed();

  [[nodiscard]] std::chrono::microseconds limit() const;

 private:
  [[nodiscard]] bool is_visible(const exec::Launch& launch) const;

  const AddressSpace& memory_;
  bool may_be_polled_ = false;
  std::chrono::microseconds limit_if_polled_{32'000};
};

}  // namespace warpsim::device
