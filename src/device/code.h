// The PTX of one module for one kind of GPU, with what the assembler made of it.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "lower/lower.h"
#include "ptx/fatbinary.h"

namespace warpsim::device {

class Code {
 public:
  // `name` stands for the PTX in messages. Both throw.
  Code(std::string ptx, std::string name) : syntax_(ptx::parse(std::move(ptx), std::move(name))) {}
  static Code from(const ptx::Fatbinary& fatbinary, u32 architecture, const std::string& name);

  [[nodiscard]] const ptx::Module& syntax() const { return syntax_; }

  struct KnownResources {
    std::optional<ptx::Resources> resources;
    std::string source;
  };
  // From the cubin, else from ptxas, else nothing.
  [[nodiscard]] KnownResources resources_of(const ptx::Function& kernel, u32 architecture) const;

 private:
  ptx::Module syntax_;
  std::map<std::string, ptx::Resources> in_cubin_;
};

}  // namespace warpsim::device
