#include "compiler/ir.h"

#include <CL/cl.h>
#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "wrapper/job.h"

namespace warpsim::opencl::ir {
namespace {

using Words = std::vector<std::string>;

// This part of the prelude is IR, because OpenCL C cannot take a list of arguments. The back end
// packs the list as vprintf takes it.
constexpr std::string_view kPrintf = R"(
declare i32 @vprintf(ptr, ptr)
define internal i32 @printf(ptr addrspace(4) %format, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %arguments = load ptr, ptr %list
  %generic = addrspacecast ptr addrspace(4) %format to ptr
  %count = call i32 @vprintf(ptr %generic, ptr %arguments)
  %status = ashr i32 %count, 31
  ret i32 %status
}
)";

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// What stands after the first `before` and up to the next `after`; empty if there is no `before`.
std::string between(std::string_view text, std::string_view before, std::string_view after) {
  if (!has(text, before)) return "";
  text.remove_prefix(text.find(before) + before.size());
  return std::string(text.substr(0, text.find(after)));
}

bool defines_kernel(std::string_view line) {
  return line.starts_with("define ") && has(line, " spir_kernel ");
}

// The lists such as `!5 = !{i32 1, !"name"}`, which a definition names as `!key !5`.
class Metadata {
 public:
  explicit Metadata(const Words& lines) {
    for (const std::string& line : lines) {
      if (line.starts_with('!')) lists_[between(line, "!", " ")] = between(line, "!{", "\n");
    }
  }

  // Texts lose their quotes, and numbers their type.
  [[nodiscard]] Words list(std::string_view definition, std::string_view key) const {
    const auto found = lists_.find(between(definition, fmt::format("!{} !", key), " "));
    if (found == lists_.end()) return {};
    Words items;
    for (std::string_view rest = found->second; rest.size() > 1;) {
      const bool is_text = rest.starts_with("!\"");
      const std::size_t end = is_text ? rest.find('"', 2) : rest.find_first_of(",}");
      if (end == rest.npos) break;
      const std::size_t start = is_text ? 2 : rest.starts_with("i32 ") && !has(key, "vec_") ? 4 : 0;
      items.emplace_back(rest.substr(start, end - start));
      rest.remove_prefix(std::min(end + (is_text ? 3 : 2), rest.size()));
    }
    return items;
  }

 private:
  std::map<std::string, std::string> lists_;
};

// "uint4" for {"<4 x i32> undef", "i32 0"}, whose second item says whether it is signed.
std::string type_of_hint(const Words& hint) {
  const std::map<std::string, std::string> integers{
      {"i8", "char"}, {"i16", "short"}, {"i32", "int"}, {"i64", "long"}};
  const std::string width = between(hint[0], "<", " ");
  const std::string element = width.empty() ? split(hint[0], ' ')[0] : between(hint[0], " x ", ">");
  if (!integers.contains(element)) return element + width;
  return (hint[1] == "i32 0" ? "u" : "") + integers.at(element) + width;
}

std::string attributes_of(std::string_view definition, const Metadata& metadata) {
  Words attributes;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint"}) {
    if (const Words sizes = metadata.list(definition, name); !sizes.empty())
      attributes.push_back(fmt::format("{}({})", name, joined(sizes, ",")));
  }
  if (const Words hint = metadata.list(definition, "vec_type_hint"); hint.size() == 2)
    attributes.push_back(fmt::format("vec_type_hint({})", type_of_hint(hint)));
  return joined(attributes, " ");
}

std::string notes_on_kernel(std::string_view definition, const Metadata& metadata) {
  std::string notes = fmt::format("{}{} {}\n", kKernelNote, between(definition, "@", "("),
                                  attributes_of(definition, metadata));
  const Words spaces = metadata.list(definition, "kernel_arg_addr_space");
  const Words accesses = metadata.list(definition, "kernel_arg_access_qual");
  const Words qualifiers = metadata.list(definition, "kernel_arg_type_qual");
  const Words types = metadata.list(definition, "kernel_arg_type");
  const Words base_types = metadata.list(definition, "kernel_arg_base_type");
  const Words names = metadata.list(definition, "kernel_arg_name");
  for (std::size_t i = 0; i < std::min({spaces.size(), accesses.size(), qualifiers.size(),
                                        types.size(), base_types.size(), names.size()});
       ++i) {
    const int space = spaces[i] == "1"   ? CL_KERNEL_ARG_ADDRESS_GLOBAL
                      : spaces[i] == "2" ? CL_KERNEL_ARG_ADDRESS_CONSTANT
                      : spaces[i] == "3" ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                         : CL_KERNEL_ARG_ADDRESS_PRIVATE;
    const int access = accesses[i] == "read_only"    ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                       : accesses[i] == "write_only" ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                                     : CL_KERNEL_ARG_ACCESS_NONE;
    const int bits = (has(qualifiers[i], "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                     (has(qualifiers[i], "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                     (has(qualifiers[i], "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
    // A sampler is known by this name alone.
    const std::string& type = base_types[i] == "sampler_t" ? base_types[i] : types[i];
    notes += fmt::format("{}{} {} {} {} {}\n", kArgumentNote, space, access, bits,
                         names[i].empty() ? "_" : names[i], type);
  }
  return notes;
}

// `line` without the first of these words that follows its "define ".
std::string_view after_linkage(std::string_view line, const Words& linkages) {
  line.remove_prefix(std::string_view("define ").size());
  for (const std::string& linkage : linkages) {
    if (line.starts_with(linkage + ' ')) return line.substr(linkage.size() + 1);
  }
  return line;
}

}  // namespace

std::string notes(std::string_view ir) {
  const Words lines = split(ir, '\n');
  const Metadata metadata(lines);
  const Words version = split(between(ir, "clang version ", "\"") + " ?", ' ');
  std::string notes = fmt::format("{}clang {}\n", kCompilerNote, version[0]);
  for (const std::string& line : lines) {
    if (defines_kernel(line)) notes += notes_on_kernel(line, metadata);
  }
  return notes;
}

std::set<std::string> called_kernels(std::string_view ir) {
  std::set<std::string> kernels;
  for (const std::string& line : split(ir, '\n')) {
    if (has(line, "call spir_kernel ")) kernels.insert(between(line, "@", "("));
  }
  return kernels;
}

std::string with_inline_definitions(std::string_view ir) {
  std::string text;
  for (const std::string& line : split(ir, '\n')) {
    text += line.starts_with("define available_externally ")
                ? fmt::format("define weak {}\n", after_linkage(line, {"available_externally"}))
                : line + '\n';
  }
  return text;
}

std::string as_whole_program(std::string_view ir) {
  const Words linkages{"available_externally", "weak", "internal", "private", "linkonce_odr"};
  std::string text;
  for (const std::string& line : split(ir, '\n')) {
    if (line.starts_with("declare ") && has(line, " @printf(")) {
      text += kPrintf;
    } else if (line.starts_with("define ") && !defines_kernel(line)) {
      text += fmt::format("define internal {}\n", after_linkage(line, linkages));
    } else {
      text += line + '\n';
    }
  }
  return text;
}

}  // namespace warpsim::opencl::ir
