// The one exception type. Each API turns its status into that API's error code.
#pragma once

#include <fmt/core.h>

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

[[noreturn]] void fail_formatted(Status status, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  fail_formatted(status, format, fmt::make_format_args(args...));
}

}  // namespace warpsim
