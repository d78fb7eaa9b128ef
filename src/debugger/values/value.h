// A value of an expression, and what gives names and addresses their meaning.
#pragma once

#include <functional>
#include <optional>

#include "base/error.h"
#include "debugger/values/type.h"
#include "exec/kernel.h"

namespace warpsim::debugger {

// For a command that cannot be done. The session goes on.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(Status::kInvalidValue, format, std::forward<Args>(args)...);
}

// The name is right, but the thread has nothing to show for it at this place.
class NoValue : public Error {
 public:
  static constexpr const char* kNotSet = "not set yet";
  static constexpr const char* kOptimisedOut = "optimised out";
  static constexpr const char* kGone = "gone, since the thread has finished";
  static constexpr const char* kAwaited = "on its way from an atomic";

  NoValue(std::string_view name, const char* reason)
      : Error(Status::kNotFound, fmt::format("{} is {}", name, reason)), reason(reason) {}

  const char* reason;
};

struct Value {
  // Both convert the number to the type.
  static Value of_integer(const Type& type, u64 bits);
  static Value of_real(const Type& type, f64 number);
  static Value at(const Type& type, u64 address) { return {&type, {}, address}; }

  const Type* type = nullptr;
  std::string bytes{};
  std::optional<u64> address{};                   // a generic one; memory has the bytes then
  std::function<void(std::string_view)> store{};  // if it is in a register
};

// By itself it is that of a program which does not run: it has no names and no memory.
class Environment {
 public:
  virtual ~Environment() = default;

  // All of these may refuse.
  virtual Value find(const std::string& name);
  virtual const Type& find_type(const std::string& name);
  virtual std::string read(u64 address, u64 bytes);
  virtual void write(u64 address, std::string_view bytes);
  virtual u64 generic_of(exec::Space space, u64 address);
  // Where it lies, such as "in shared memory"; empty if nothing is known.
  virtual std::string place_of(u64 /*address*/) { return {}; }

  std::string contents_of(const Value& value);
  // Of a scalar. An array stands for its address.
  u64 integer_of(const Value& value);
  f64 real_of(const Value& value);
  bool is_true(const Value& value);
  // The value itself, unless it is a reference.
  Value referent_of(const Value& value);
  Value member_of(const Value& record, const Type::Member& member);

  std::vector<Value>* history = nullptr;  // $1, $2 and so on
};

// What lies so many bytes into an array or a record.
Value part_of(const Value& whole, const Type& type, u64 offset);

}  // namespace warpsim::debugger
