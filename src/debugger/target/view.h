// What an expression sees of a stopped program: global memory and a module's variables, and through
// a thread also that thread's calls, registers and spaces.
#pragma once

#include "debugger/target/target.h"
#include "debugger/values/value.h"

namespace warpsim::debugger {

// A call that has not returned, inlined or not.
struct StackFrame {
  const exec::Frame* call = nullptr;  // null in the kernel itself
  u32 op = 0;
  const Scope* scope = nullptr;
  std::string_view function{};
  const std::string* file = nullptr;  // null without a source line
  u32 line = 0;
};

class View : public Environment {
 public:
  // Without a thread, as between kernels.
  explicit View(Target& target);
  // `level` counts the frames from the innermost. It refuses a thread whose block is not resident.
  View(Target& target, ThreadId id, u32 level = 0);

  // In view.cpp: the thread and its place.
  [[nodiscard]] bool has_thread() const { return resident_ != nullptr; }
  [[nodiscard]] ThreadId id() const { return id_; }
  [[nodiscard]] Resident& resident() const { return *resident_; }
  [[nodiscard]] exec::Warp& warp() const { return resident_->block.warp(id_.warp()); }
  [[nodiscard]] CodeMap& code() const;
  // The lanes that are where this one is; none if it has finished.
  [[nodiscard]] LaneMask companions() const;
  [[nodiscard]] bool is_running() const;
  // The innermost first.
  const std::vector<StackFrame>& frames();
  const StackFrame& frame() { return frames()[std::min<std::size_t>(level_, frames().size() - 1)]; }
  // Of the innermost frame that is in the user's own code.
  u32 own_level();
  // Since the start of its launch.
  [[nodiscard]] Cycles cycle() const;
  // "launch 0, block (1,0,0), thread (2,0,0)"
  [[nodiscard]] std::string name() const;

  // In memory.cpp.
  std::string read(u64 address, u64 bytes) override;
  void write(u64 address, std::string_view bytes) override;
  u64 generic_of(exec::Space space, u64 address) override;
  std::string place_of(u64 address) override;

  // In names.cpp.
  Value find(const std::string& name) override;
  const Type& find_type(const std::string& name) override;
  // Those of its frame that are in scope, the innermost first.
  std::vector<const Variable*> variables();
  Value value_of(const exec::Symbols::Register& named);
  Value value_of(const exec::Symbols::Variable& variable);

  // In locations.cpp.
  Value value_of(const Variable& variable);

 private:
  [[nodiscard]] const exec::LaneGroup* group() const;
  [[nodiscard]] u32 position() const;
  void need_thread(std::string_view what) const;

  std::byte* locate(u64 address, u32 bytes);
  [[nodiscard]] exec::StoreLog* unseen_stores() const;

  DebugInfo& debug_info();
  std::optional<Value> find_special(std::string_view name);
  std::optional<Value> find_register(const std::string& name);
  const exec::Symbols::Variable* find_in_ptx(
      const std::function<bool(const std::string&)>& is_wanted);
  [[noreturn]] void reject(const std::string& name);

  Value evaluate(const Variable& variable, std::span<const Dwarf_Op> steps, const Type& type);
  Value evaluate_in_pieces(const Variable& variable, std::span<const Dwarf_Op> steps);
  Value register_of(const Variable& variable, u64 number);
  u64 address_of(const Variable& variable, u64 in_dwarf);

  Target& target_;
  Resident* resident_ = nullptr;
  ThreadId id_;
  u32 level_ = 0;
  std::vector<StackFrame> frames_;  // once they have been asked for
};

}  // namespace warpsim::debugger
