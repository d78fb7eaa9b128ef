// The PTX of one module for one kind of GPU, with what the assembler made of it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lower/lower.h"
#include "ptx/image.h"

namespace warpsim::device {

class Code {
 public:
  // `name` stands for the PTX or the image in messages. All throw.
  Code(std::string ptx, std::string name, ptx::Bodies bodies = ptx::Bodies::kAtOnce)
      : syntax_(ptx::parse(std::move(ptx), std::move(name), bodies)), bodies_(bodies) {}
  // From PTX text, a fatbinary, a cubin that carries PTX, or an object or library that holds them.
  static Code from_image(std::string_view image, u32 architecture, const std::string& name);
  // From text, a fatbinary, its wrapper or a cubin that the program gives without a size.
  static Code from_memory(const void* image, u32 architecture, const std::string& name);
  // Each module of such an image, or of a program, on disk. Those with kernels but no PTX are
  // counted in `without_ptx`.
  static std::vector<Code> all_in_file(const std::string& path, u32 architecture, u32& without_ptx);

  [[nodiscard]] const ptx::Module& syntax() const { return syntax_; }
  [[nodiscard]] std::vector<const ptx::Function*> kernels() const;

  // What a compiler put in an image is read a kernel at a time. This reads all that lowering the
  // kernel needs, and throws if it must not run on the GPU.
  void prepare(const ptx::Function& kernel, u32 architecture);

  struct KnownResources {
    std::optional<ptx::Resources> resources;
    std::string source;
  };
  // From the cubin, else from ptxas, else nothing.
  [[nodiscard]] KnownResources resources_of(const ptx::Function& kernel, u32 architecture) const;

  using AddressOf = std::function<u64(const ptx::Variable&)>;
  // Lowers a kernel that has been prepared, and notes in it what that depended on. Throws.
  [[nodiscard]] std::unique_ptr<exec::Kernel> lower(const ptx::Function& source,
                                                    const KnownResources& known,
                                                    const config::Config& config,
                                                    const AddressOf& address_of, exec::Simd simd,
                                                    u32 module_number) const;
  // Of a variable in KernelOrigin::variables.
  static std::string key_of(const ptx::Variable& variable);

 private:
  static Code from(ptx::Source source, bool is_text, u32 architecture, const std::string& name,
                   ptx::Bodies bodies);

  ptx::Module syntax_;
  ptx::Bodies bodies_;
  std::map<std::string, ptx::Resources> in_cubin_;
};

}  // namespace warpsim::device
