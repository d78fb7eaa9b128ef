#include "base/error.h"
#include "ptx/builder.h"
#include "ptx/grammar.h"
#include "ptx/link.h"
#include "ptx/names.h"
#include "ptx/old_versions.h"
#include "ptx/scanner.h"
#include "ptx/syntax.h"

namespace warpsim::ptx {
namespace {

void read(Module& module) {
  Builder builder(module);
  yyscan_t scanner = nullptr;
  ptx_lex_init_extra(&builder, &scanner);
  const std::unique_ptr<void, int (*)(yyscan_t)> owner(scanner, ptx_lex_destroy);
  try {
    ptx__scan_bytes(module.text->data(), static_cast<int>(module.text->size()), scanner);
    Parser(scanner, builder).parse();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", module.place(builder.line()), error.what());
  }
  modernise(module);
  const AssemblerOptions options = AssemblerOptions::in_text(*module.text);
  for (Function& function : module.functions) {
    function.options = options;
    for (Instruction& instruction : function.code) options.apply_to(instruction.opcode);
  }
  builder.attribute_to_callers();
  resolve_names(module, builder.aliases);
}

}  // namespace

Module parse(std::string text, std::string name) {
  if (text.size() >= kGiB) fail(Status::kInvalidPtx, "{}: more than 1 GiB of PTX", name);
  Module module{std::make_unique<const std::string>(std::move(text)), std::move(name)};
  const std::vector<std::string_view> texts = modules_in(*module.text);
  if (texts.size() == 1) {
    read(module);
    return module;
  }
  std::vector<Module> parts;
  for (const std::string_view part : texts) {
    parts.push_back({std::make_unique<const std::string>(part),
                     fmt::format("{} (module {})", module.name, parts.size() + 1)});
    read(parts.back());
  }
  link(std::move(parts), module);
  return module;
}

}  // namespace warpsim::ptx
