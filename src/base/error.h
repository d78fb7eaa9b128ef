// The one exception type. Each API turns its status into that API's error code.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace warpsim {

enum class Status {
  kBadSetting,  // a config, an option or a variable
  kNotSimulated,
  kInvalidValue,
  kInvalidDevice,
  kOutOfMemory,
  kAlreadyRegistered,
  kInvalidImage,
  kInvalidPtx,
  kUnknownPtxVersion,
  kNoPtx,
  kNotFound,
  kInvalidLaunch,
  kLaunchOutOfResources,
  kCooperativeLaunchTooLarge,
  kInvalidClusterSize,
  // A kernel's faults: they end all work on the device until it is reset.
  kIllegalAddress,
  kMisalignedAddress,
  kInvalidAddressSpace,
  kIllegalInstruction,
  kInvalidProgramCounter,
  kTrap,
  kAssertion,
  kDeadlock,
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : runtime_error(message), status_(status) {}

  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

[[noreturn]] void throw_error(Status status, const std::string& message);

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(status, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace warpsim
