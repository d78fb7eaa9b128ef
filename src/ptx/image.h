// Finds the PTX in whatever a program hands over: text, a fatbinary, a cubin, or a file that holds
// them. `name` stands for the image in messages. All throw Status::kInvalidImage for a damaged one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim::ptx {

// What an image holds for one architecture.
struct Source {
  std::string text;   // one module, or several to be linked; empty if there is no PTX
  std::string cubin;  // the machine code that the GPU would run, if there is any
};

// The bytes of an image in the program's memory, whose headers are trusted for its size.
std::string_view image_at(const void* image);

// All of an image as one source.
Source source_of(std::string_view image, u32 architecture);
// Also takes the wrappers that nvcc's start-up code registers.
Source source_at(const void* image, u32 architecture);

// One for each module of a file. Separately compiled objects make one together.
std::vector<Source> sources_in(std::string_view file, u32 architecture);

bool is_text(std::string_view image);

// Throws Status::kNoPtx, with the flags that cure it.
[[noreturn]] void refuse_without_ptx(std::string_view name, u32 architecture);

// Joins images into one, which is text.
class Linker {
 public:
  explicit Linker(u32 architecture) : architecture_(architecture) {}

  // Throws Status::kNoPtx or Status::kInvalidPtx.
  void add(std::string_view image, const std::string& name, std::string_view options = {});
  // Throws Status::kInvalidPtx if a name is defined twice.
  [[nodiscard]] std::string complete() const;

 private:
  u32 architecture_;
  std::string text_;
};

}  // namespace warpsim::ptx
