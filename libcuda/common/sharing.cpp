#include "common/sharing.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

namespace warpsim::cuda {
namespace {

using Imports = std::map<u64, std::shared_ptr<void>>;

Imports& imports() {
  static auto* const all = new Imports;
  return *all;
}

u64 inode_of(int file) {
  struct stat status {};
  return fstat(file, &status) == 0 ? status.st_ino : 0;
}

Ticket ticket_for(int file, u64 offset, u64 bytes) {
  return {Ticket::kMagic, getpid(), file, inode_of(file), offset, bytes};
}

int open_file(const Ticket& ticket) {
  require(ticket.magic == Ticket::kMagic);
  require(ticket.process != getpid(), cudaErrorDeviceUninitialized);
  const std::string path = fmt::format("/proc/{}/fd/{}", ticket.process, ticket.file);
  struct stat status {};
  require(stat(path.c_str(), &status) == 0 && status.st_ino == ticket.inode,
          cudaErrorInvalidResourceHandle);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  require(file >= 0, cudaErrorOperatingSystem);
  return file;
}

}  // namespace

Ticket export_memory(Call& call, u64 address) {
  const device::Allocation* allocation = call.system.memory().find(address);
  require(allocation != nullptr && allocation->kind == device::MemoryKind::kDevice);
  const device::AddressSpace::SharedPages pages = call.system.memory().share(allocation->address);
  return ticket_for(pages.file, allocation->address - pages.address, pages.bytes);
}

u64 import_memory(Call& call, const Ticket& ticket) {
  const u32 device = call.device().index();
  device::AddressSpace& memory = call.system.memory();
  const u64 start = memory.adopt(open_file(ticket), ticket.bytes, device);
  imports()[start + ticket.offset] = {&memory, [start](auto* space) { space->release(start); }};
  return start + ticket.offset;
}

std::shared_ptr<void> take_import(u64 address) {
  const auto found = imports().extract(address);
  return found ? std::move(found.mapped()) : nullptr;
}

SharedEvent::SharedEvent() : file_(memfd_create("warpsim event", MFD_CLOEXEC)) {
  require(file_ >= 0 && ftruncate(file_, sizeof(Counts)) == 0, cudaErrorOperatingSystem);
  map();
}

SharedEvent::SharedEvent(const Ticket& ticket) : file_(open_file(ticket)) { map(); }

void SharedEvent::map() {
  void* start = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  require(start != MAP_FAILED, cudaErrorMemoryAllocation);
  counts_ = static_cast<Counts*>(start);
}

SharedEvent::~SharedEvent() {
  munmap(counts_, sizeof(Counts));
  ::close(file_);
}

Ticket SharedEvent::ticket() const { return ticket_for(file_, 0, sizeof(Counts)); }

}  // namespace warpsim::cuda
