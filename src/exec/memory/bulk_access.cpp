#include "exec/memory/bulk_access.h"

#include <cstring>

#include "exec/access.h"
#include "exec/memory/pieces.h"
#include "exec/observer.h"

namespace warpsim::exec {

void BulkAccess::touch(u64 address, u32 bytes) {
  if (context_.observer != nullptr) {
    const Intent intent = transfer_.kind == Transfer::Kind::kLoad    ? Intent::kRead
                          : transfer_.kind == Transfer::Kind::kStore ? Intent::kWrite
                                                                     : Intent::kUpdate;
    context_.observer->on_range(context_, op_, {Space::kGlobal, bytes, intent}, lane_, address);
  }
  for_each_piece(address, bytes, PageTable::kPageBytes, [&](u32 done, u32 length) {
    const bool is_load = transfer_.kind == Transfer::Kind::kLoad;
    const auto [physical, allocation, is_writable, is_in_whole_page] =
        context_.pages->look_up(address + done, length);
    if (physical == 0 || !(is_load || is_writable)) {
      context_.fault(Status::kIllegalAddress, op_, lane_,
                     fmt::format("bulk copy of {} bytes at {} address {:#x}", length,
                                 physical == 0 ? "unmapped" : "read-only", address + done));
    }
    if (is_load) note_load(context_, allocation);
    if (context_.grid->survey != nullptr) survey_range(context_, address + done, length, !is_load);
    if (context_.trace == nullptr) return;
    const std::size_t before = transfer_.lines.size();
    context_.addresses->range(transfer_.lines, address + done, physical, length);
    if (transfer_.kind != Transfer::Kind::kReduce) return;
    for (const LineAccess& line : std::span(transfer_.lines).subspan(before))
      context_.log->mark_updated(line.line);
  });
}

void BulkAccess::list(u64 address, u32 bytes) {
  for_each_piece(address, bytes, PageTable::kPageBytes, [&](u32 done, u32 length) {
    if (const u64 physical = context_.pages->translate(address + done, length); physical != 0)
      context_.addresses->range(transfer_.lines, address + done, physical, length);
  });
}

void BulkAccess::read(u64 address, std::byte* to, u32 bytes) {
  touch(address, bytes);
  std::memcpy(to, host_pointer(address), bytes);
  if (context_.log != nullptr) context_.log->overlay(address, to, bytes);
}

void BulkAccess::write(u64 address, const std::byte* from, u32 bytes) {
  touch(address, bytes);
  if (context_.log == nullptr) {
    std::memcpy(host_pointer(address), from, bytes);
    return;
  }
  context_.log->write(address, from, bytes);
}

void BulkAccess::start(u32 bytes, std::vector<Signal> signals) {
  transfer_.bytes = bytes;
  transfer_.signals = std::move(signals);
  context_.completions->start(*context_.warp, std::move(transfer_));
}

}  // namespace warpsim::exec
