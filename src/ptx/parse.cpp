#include "base/error.h"
#include "ptx/bodies.h"
#include "ptx/builder.h"
#include "ptx/grammar.h"
#include "ptx/link.h"
#include "ptx/names.h"
#include "ptx/old_versions.h"
#include "ptx/scanner.h"
#include "ptx/syntax.h"

namespace warpsim::ptx {
namespace {

// `text` is what the builder is to see.
void run_parser(std::string_view text, Builder& builder, const Module& module) {
  yyscan_t scanner = nullptr;
  ptx_lex_init_extra(&builder, &scanner);
  const std::unique_ptr<void, int (*)(yyscan_t)> owner(scanner, ptx_lex_destroy);
  try {
    ptx__scan_bytes(text.data(), static_cast<int>(text.size()), scanner);
    Parser(scanner, builder).parse();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", module.place(builder.line()), error.what());
  }
}

void finish_functions(Module& module, Builder& builder, const AssemblerOptions& options) {
  modernise(module);
  for (Function& function : module.functions) {
    function.options = options;
    for (Instruction& instruction : function.code) options.apply_to(instruction.opcode);
  }
  builder.attribute_to_callers();
}

void read(Module& module, Bodies bodies) {
  std::vector<std::string_view> unread;
  if (bodies == Bodies::kOnDemand) unread = kernel_bodies(*module.text);
  std::string outline;
  const char* next = module.text->data();
  for (const std::string_view body : unread)
    outline.append(std::exchange(next, body.end()), body.begin());
  outline.append(next, module.text->data() + module.text->size());

  Builder builder(module, *module.text, 1, unread);
  run_parser(outline, builder, module);
  finish_functions(module, builder, AssemblerOptions::in_text(*module.text));
  resolve_names(module, builder.aliases);
}

}  // namespace

void read_body(Module& module, const Function& kernel) {
  if (!kernel.is_unread) return;
  Module lone{.text = module.text,
              .name = module.name,
              .version = module.version,
              .target = module.target,
              .files = module.files};
  Builder builder(lone, kernel.text, kernel.first_line, {});
  run_parser(kernel.text, builder, lone);
  finish_functions(lone, builder, kernel.options);
  resolve_names(module, lone.functions[0]);
  module.files = std::move(lone.files);
  module.numbered_names.splice(module.numbered_names.end(), lone.numbered_names);
  module.functions[&kernel - module.functions.data()] = std::move(lone.functions[0]);
}

Module parse(std::string text, std::string name, Bodies bodies) {
  if (text.size() >= kGiB) fail(Status::kInvalidPtx, "{}: more than 1 GiB of PTX", name);
  Module module{std::make_unique<const std::string>(std::move(text)), std::move(name)};
  const std::vector<std::string_view> texts = modules_in(*module.text);
  if (texts.size() == 1) {
    read(module, bodies);
    return module;
  }
  std::vector<Module> parts;
  for (const std::string_view part : texts) {
    parts.push_back({std::make_unique<const std::string>(part),
                     fmt::format("{} (module {})", module.name, parts.size() + 1)});
    read(parts.back(), Bodies::kAtOnce);
  }
  link(std::move(parts), module);
  return module;
}

}  // namespace warpsim::ptx
