#include "base/log.h"

#include <fmt/format.h>

#include <cstdio>
#include <mutex>
#include <set>

namespace warpsim::log {
namespace {

bool is_new(const std::string& message) {
  // Never destroyed: static destructors may still call the API.
  static auto* const seen = new std::set<std::string>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return seen->insert(message).second;
}

void print(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("warpsim: {}{}\n", kind, message).c_str(), stderr);
}

}  // namespace

void info(std::string_view message) { print("", message); }

void error(std::string_view message) { print("error: ", message); }

void warning_once(const std::string& message) {
  if (is_new(message)) print("warning: ", message);
}

void error_once(const std::string& message) {
  if (is_new(message)) error(message);
}

}  // namespace warpsim::log
