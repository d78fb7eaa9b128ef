// Which function of an API the calling thread is in. It is read from the stack, so that the entry
// points pay nothing for it.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "base/types.h"

namespace warpsim::observe {

class ApiNames {
 public:
  // It looks in the libraries whose names start so.
  explicit ApiNames(std::string_view libraries = "libwarpsim-") : libraries_(libraries) {}

  // Empty outside any API's library; "API call" if that library has been stripped.
  std::string_view current();

 private:
  struct Caller {
    bool is_in_api = false;
    std::string_view name{};  // if it is an entry point
  };

  Caller look_up(const void* address);

  std::string_view libraries_;
  std::unordered_map<const void*, Caller> callers_;
  // For each library, its functions by their offset.
  std::map<std::string, std::map<u64, std::string>> functions_;
};

}  // namespace warpsim::observe
