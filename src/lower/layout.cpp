#include "lower/layout.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "config/gpu.h"
#include "lower/spelling.h"

namespace warpsim::lower {
namespace {

using SymbolKind = ptx::Symbol::Kind;

constexpr u64 kMostParameterBytes = 32764;

const config::Option<Bytes> kSharedGap{
    "lower.shared_gap", "0", {0, 4096}, "Left after each shared variable; --sanitize sets it"};

exec::Space pointee_of(const ptx::Variable& parameter) {
  switch (parameter.pointee.value_or(ptx::Space::kRegister)) {
    case ptx::Space::kGlobal:
      return exec::Space::kGlobal;
    case ptx::Space::kShared:
      return exec::Space::kShared;
    case ptx::Space::kConstant:
      return exec::Space::kConstant;
    default:
      return exec::Space::kNone;
  }
}

bool uses_cluster_addresses(std::string_view opcode) {
  return starts_with<"mapa", "getctarank">(opcode) || contains<"shared::cluster">(opcode);
}

class Planner {
 public:
  Planner(const Request& request, Layout& layout) : request_(request), layout_(layout) {}

  void find_what_is_reached() {
    const ptx::Module& module = request_.module;
    reach(&request_.kernel - module.functions.data());
    // The list grows as it is read.
    for (std::size_t i = 0; i < layout_.functions.size(); ++i) {  // NOLINT(modernize-loop-convert)
      const ptx::Function& function = module.functions[layout_.functions[i]];
      for (const ptx::Instruction& instruction : function.code) {
        for (const ptx::Operand& operand : instruction.operands) visit(operand, &function);
        if (starts_with<"call">(instruction.opcode) && is_indirect(instruction)) reach_pointees();
        layout_.interface.has_cluster_addresses |= uses_cluster_addresses(instruction.opcode);
      }
    }
  }

  void place_parameters() {
    u64 end = 0;
    for (u32 i = 0; i < request_.kernel.parameter_count; ++i) {
      const ptx::Variable& variable = request_.kernel.variables[i];
      // After `.ptr`, the alignment is that of what it points to.
      const u32 alignment = variable.pointee ? variable.scalar_bytes : variable.alignment();
      const u32 offset = place(variable, end, alignment, kMostParameterBytes);
      layout_.interface.parameters.push_back({offset, static_cast<u32>(variable.bytes()),
                                              pointee_of(variable), variable.stated_alignment});
    }
    layout_.interface.parameter_bytes = end;
  }

  void place_shared() {
    const u64 reserved = request_.config[gpu::kReservedShared].count;
    const auto is_dynamic = [](const ptx::Variable* v) {
      return v->linkage == ptx::Linkage::kExtern;
    };
    u64 end = reserved;
    u32 dynamic_alignment = 1;
    for (const ptx::Variable* variable : shared_) {
      if (is_dynamic(variable)) {
        dynamic_alignment = std::max({dynamic_alignment, variable->alignment(), 16U});
      } else {
        const u32 offset = place(*variable, end, variable->alignment(), 16 * kMiB);
        layout_.interface.shared_variables.push_back(
            {std::string(variable->name), offset, static_cast<u32>(variable->bytes())});
        end += request_.config[kSharedGap].count;
        layout_.interface.shared_gaps += request_.config[kSharedGap].count;
      }
    }
    const auto is_shared = [](const exec::Parameter& each) {
      return each.pointee == exec::Space::kShared;
    };
    layout_.has_shared_memory =
        !shared_.empty() || std::ranges::any_of(layout_.interface.parameters, is_shared);
    end = round_up(end, dynamic_alignment);
    layout_.interface.static_shared_bytes = end - reserved - layout_.interface.shared_gaps;
    layout_.interface.dynamic_shared_start = end;
    for (const ptx::Variable* variable : shared_) {
      if (is_dynamic(variable)) layout_.offsets[variable] = end;
    }
  }

  // Sibling scopes share their room, as the calls of a function do.
  void place_frame(u32 index) {
    const ptx::Function& function = request_.module.functions[index];
    const u32 arguments = function.result_count + function.parameter_count;
    std::vector<std::vector<const ptx::Variable*>> by_scope(function.enclosing_scope.size());
    std::vector<u64> ends(by_scope.size());
    if (function.is_kernel)
      by_scope[0].assign(layout_.outer_locals.begin(), layout_.outer_locals.end());
    for (u32 i = function.is_kernel ? arguments : 0; i < function.variables.size(); ++i) {
      const ptx::Variable& variable = function.variables[i];
      if (i < arguments) {
        place(variable, ends[0], kArgumentAlignment, gpu::kMostLocalPerThread);
        ends[0] = round_up(ends[0], kArgumentAlignment);
      } else if (variable.space == ptx::Space::kLocal || variable.space == ptx::Space::kParameter) {
        by_scope[variable.scope].push_back(&variable);
      }
    }
    for (std::size_t scope = 0; scope < by_scope.size(); ++scope) {
      ends[scope] = ends[function.enclosing_scope[scope]];
      for (const ptx::Variable* variable : by_scope[scope]) {
        place(*variable, ends[scope], variable->alignment(), gpu::kMostLocalPerThread);
        if (!function.is_kernel)
          frame_alignment_ = std::max(frame_alignment_, variable->alignment());
      }
    }
    layout_.frame_bytes[index] = std::ranges::max(ends);
  }

  // A frame starts where its caller's ends, and any function may be the caller.
  void align_frames() {
    for (auto& [index, bytes] : layout_.frame_bytes) bytes = round_up(bytes, frame_alignment_);
  }

 private:
  u32 place(const ptx::Variable& variable, u64& end, u32 alignment, u64 limit) {
    const u64 offset = round_up(end, alignment);
    end = offset + variable.bytes();
    if (end > limit) {
      fail(Status::kInvalidPtx, "{}: with '{}', the .{} variables take more than {} bytes",
           request_.module.place(variable.line), variable.name, space_name(variable.space), limit);
    }
    return layout_.offsets[&variable] = offset;
  }

  void reach(u32 index) {
    const ptx::Function& function = request_.module.functions[index];
    const bool can_run =
        function.has_body && (!function.is_kernel || &function == &request_.kernel);
    if (can_run && reached_.insert(index).second) layout_.functions.push_back(index);
  }

  void visit(const ptx::Operand& operand, const ptx::Function* function) {
    for (const ptx::Operand& item : operand.items) visit(item, function);
    const ptx::Symbol symbol = operand.symbol;
    if (symbol.kind == SymbolKind::kFunction) reach(symbol.index);
    if (function == nullptr ||
        (symbol.kind != SymbolKind::kVariable && symbol.kind != SymbolKind::kModuleVariable))
      return;
    const ptx::Variable& variable =
        (symbol.kind == SymbolKind::kVariable ? function->variables
                                              : request_.module.variables)[symbol.index];
    if (variable.space == ptx::Space::kShared) shared_.insert(&variable);
    if (variable.space == ptx::Space::kLocal && symbol.kind == SymbolKind::kModuleVariable)
      layout_.outer_locals.insert(&variable);
  }

  static bool is_indirect(const ptx::Instruction& call) {
    return std::ranges::any_of(
        call.operands, [](const auto& o) { return o.symbol.kind == SymbolKind::kRegister; });
  }

  // A pointer may come from any initialiser or any other kernel.
  void reach_pointees() {
    if (std::exchange(has_pointees_, true)) return;
    for (const ptx::Variable& variable : request_.module.variables) {
      if (variable.initialiser) visit(*variable.initialiser, nullptr);
    }
    for (const ptx::Function& function : request_.module.functions) {
      for (const ptx::Variable& variable : function.variables) {
        if (variable.initialiser) visit(*variable.initialiser, nullptr);
      }
      for (const ptx::Instruction& instruction : function.code) {
        if (starts_with<"call">(instruction.opcode)) continue;
        for (const ptx::Operand& operand : instruction.operands) visit(operand, nullptr);
      }
    }
  }

  struct InOrderOfDeclaration {
    bool operator()(const ptx::Variable* a, const ptx::Variable* b) const {
      return std::pair(a->type.data(), a) < std::pair(b->type.data(), b);
    }
  };

  const Request& request_;
  Layout& layout_;
  std::set<u32> reached_;
  std::set<const ptx::Variable*, InOrderOfDeclaration> shared_;
  bool has_pointees_ = false;
  u32 frame_alignment_ = kArgumentAlignment;
};

Dim3 extents(const ptx::Function& kernel, std::string_view directive) {
  const auto found = kernel.directives.find(directive);
  if (found == kernel.directives.end()) return {0, 0, 0};
  std::vector<u64> values = found->second;
  values.resize(3, 1);
  return {static_cast<u32>(values[0]), static_cast<u32>(values[1]), static_cast<u32>(values[2])};
}

}  // namespace

Layout::Layout(const Request& request) {
  Planner planner(request, *this);
  planner.find_what_is_reached();
  planner.place_parameters();
  planner.place_shared();
  for (const u32 index : functions) planner.place_frame(index);
  planner.align_frames();
  interface.symbol = request.kernel.name;
  interface.most_threads = extents(request.kernel, "maxntid").volume();
  interface.required_block = extents(request.kernel, "reqntid");
  interface.required_cluster = extents(request.kernel, "reqnctapercluster");
  interface.most_cluster_blocks = extents(request.kernel, "maxclusterrank").volume();
  interface.needs_cluster = request.kernel.directives.contains("explicitcluster");
  interface.counts_grid_in_clusters = request.kernel.directives.contains("blocksareclusters");
}

}  // namespace warpsim::lower
