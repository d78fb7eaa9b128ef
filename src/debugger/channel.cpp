#include "debugger/channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <system_error>

namespace warpsim::debugger {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Breakpoint, number, kind, where, when, is_temporary, is_enabled,
                                   has_matched, hits, ignores, commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Table, breakpoints, displays, last_number, revision)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Message, state, text, error, commands, table)

namespace {

// The program's signals may interrupt any call.
auto retried(auto call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

[[noreturn]] void fail_in(const std::string& folder) {
  fail(Status::kBadSetting, "the debugger cannot use {}: {}", folder,
       std::generic_category().message(errno));
}

// A socket's address is too short for some paths, so it goes through a descriptor of the folder.
int open_socket(const std::string& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int directory = open(folder.c_str(), O_PATH | O_CLOEXEC);
  const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/socket", directory);
  if (directory < 0 || retried([&] {
                         return attach(made, reinterpret_cast<sockaddr*>(&address), sizeof address);
                       }) != 0)
    fail_in(folder);
  close(directory);
  return made;
}

}  // namespace

Channel Channel::connect(const std::string& folder) {
  return Channel(open_socket(folder, ::connect));
}

int Channel::listen(const std::string& folder) {
  const int made = open_socket(folder, bind);
  if (::listen(made, SOMAXCONN) != 0) fail_in(folder);
  return made;
}

Channel::~Channel() { close(socket_); }

// CBOR carries text of any encoding. Its length goes first.
void Channel::send(const Message& message) const {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  const u64 size = bytes.size();
  bytes.insert(0, reinterpret_cast<const char*>(&size), sizeof size);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent =
        retried([&] { return ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL); });
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

std::optional<Message> Channel::receive() const {
  const auto fill = [this](std::span<char> rest) {
    while (!rest.empty()) {
      const ssize_t got = retried([&] { return read(socket_, rest.data(), rest.size()); });
      if (got <= 0) return false;
      rest = rest.subspan(got);
    }
    return true;
  };
  u64 size = 0;
  if (!fill({reinterpret_cast<char*>(&size), sizeof size})) return std::nullopt;
  std::string bytes(size, '\0');
  if (!fill(bytes)) return std::nullopt;
  return nlohmann::json::from_cbor(bytes).get<Message>();
}

Interrupt::Interrupt(const std::string& folder) {
  const int file = open((folder + "/interrupt").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* page = ftruncate(file, sizeof *flag_) == 0
                   ? mmap(nullptr, sizeof *flag_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                   : MAP_FAILED;
  if (page == MAP_FAILED) fail_in(folder);
  close(file);
  flag_ = static_cast<std::atomic<bool>*>(page);
}

Interrupt::~Interrupt() { munmap(flag_, sizeof *flag_); }

}  // namespace warpsim::debugger
