// Memory and events that other processes can reach. They open a file of this process's, through
// /proc, so they must have the same user.
#pragma once

#include <atomic>
#include <memory>

#include "common/call.h"

namespace warpsim::cuda {

// What fits in a handle of the API's.
struct Ticket {
  static constexpr u64 kMagic = 0x6d69737072617721;

  u64 magic = kMagic;
  int process = 0;
  int file = -1;
  u64 inode = 0;  // since the file's number may be used again
  u64 offset = 0;
  u64 bytes = 0;
};

Ticket export_memory(Call& call, u64 address);
u64 import_memory(Call& call, const Ticket& ticket);
// Null unless `address` was imported. The memory stays until the result is dropped.
std::shared_ptr<void> take_import(u64 address);

// How often an event was recorded, and how many of those have happened.
class SharedEvent {
 public:
  SharedEvent();
  explicit SharedEvent(const Ticket& ticket);
  SharedEvent(const SharedEvent&) = delete;
  ~SharedEvent();

  [[nodiscard]] Ticket ticket() const;

  struct Counts {
    std::atomic<u64> recorded;
    std::atomic<u64> happened;
  };
  Counts& counts() { return *counts_; }

 private:
  void map();

  int file_;
  Counts* counts_ = nullptr;
};

}  // namespace warpsim::cuda
