// Watchpoints. An access is noted before it is made, and judged when the next micro-op begins.
#pragma once

#include "debugger/control/breakpoint.h"
#include "debugger/target/view.h"
#include "exec/access.h"

namespace warpsim::debugger {

class Watches {
 public:
  struct Hit {
    u32 number = 0;
    std::optional<ThreadId> thread{};  // none for a copy or a fill
    std::optional<u32> op{};           // that made the access
    const char* verb = "Written";
    std::string values{};
  };

  explicit Watches(Target& target) : target_(target) {}

  // The value is in memory, or else in a register of the view's thread.
  void add(const Breakpoint& breakpoint, const Expression& expression, View& view);
  // Drops those that the table no longer has.
  void keep(Table& table);
  // Drops those whose memory has gone with its block or its allocation, and returns their numbers.
  std::vector<u32> drop_dead();

  [[nodiscard]] bool is_empty() const { return watches_.empty(); }
  // A lane of the running warp is about to reach these generic addresses.
  void note(u32 lane, u64 address, u64 bytes, exec::Intent intent);
  // A copy or a fill has written these.
  void note_copy(u64 address, u64 bytes);
  // `next` is what the running warp is about to do, or null if none runs.
  std::vector<Hit> judge(const exec::MicroOp* next);

 private:
  struct Access {
    ThreadId thread;
    const exec::MicroOp* op;
    exec::Intent intent;
    Value part;  // of an array, only the elements that it reaches
    std::string before;
  };

  struct Watch {
    u32 number;
    Breakpoint::Kind kind;
    Value value;
    std::optional<ThreadId> owner{};  // unless it is in global memory
    std::string before{};
    std::vector<Access> accesses{};
    bool was_copied_to = false;
    // For a value that is in no memory.
    std::optional<Expression> expression{};
    std::string_view function{};
    u32 depth = 0;
  };

  [[nodiscard]] bool can_reach(const Watch& watch, ThreadId thread) const;
  [[nodiscard]] bool was_made(const Access& access, const exec::MicroOp* next) const;
  void judge_copy(Watch& watch, std::vector<Hit>& hits);
  void judge_access(Watch& watch, const Access& access, std::vector<Hit>& hits);
  void judge_register(Watch& watch, const exec::MicroOp& next, std::vector<Hit>& hits);

  Target& target_;
  std::vector<Watch> watches_;
};

}  // namespace warpsim::debugger
