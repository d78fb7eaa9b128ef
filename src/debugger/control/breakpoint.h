// Breakpoints as the user has typed them. They outlast a run, and pass between the console and the
// program with every command.
#pragma once

#include <string>
#include <vector>

#include "debugger/values/expression.h"

namespace warpsim::debugger {

struct Breakpoint {
  enum class Kind : u8 { kBreak, kCatch, kWatch, kReadWatch, kAccessWatch };

  [[nodiscard]] bool is_watch() const { return kind >= Kind::kWatch; }
  // "Breakpoint 1"
  [[nodiscard]] std::string title() const;

  u32 number = 0;
  Kind kind = Kind::kBreak;
  std::string where{};  // a location, an event or an expression
  std::string when{};
  bool is_temporary = false;
  bool is_enabled = true;
  bool has_matched = false;  // the code of some launch
  u64 hits = 0;
  u64 ignores = 0;  // so many more hits pass
  std::vector<std::string> commands{};
};

struct Table {
  // Null if there is none.
  Breakpoint* find(u32 number);
  Breakpoint& add(Breakpoint breakpoint);
  void remove(u32 number);

  std::vector<Breakpoint> breakpoints;
  std::vector<std::string> displays;  // what `print` is given at every stop; empty once removed
  u32 last_number = 0;
  u64 revision = 0;  // counts the commands
};

constexpr std::string_view kEvents[] = {"brkpt", "fault", "finding", "deadlock"};

struct Location {
  enum class Kind : u8 { kFunction, kLine, kPtxLine, kCycle };

  // NAME, [FILE:]LINE, ptx:LINE or cycle N.
  static Location parse(const std::string& text);

  Kind kind = Kind::kFunction;
  std::string name{};  // of the function or the file; without one, the kernel's own file
  u64 number = 0;
};

// Which threads stop.
struct Condition {
  // [launch N] [block X,Y,Z] [thread X,Y,Z] [warp N] [lane N] [if EXPRESSION]
  static Condition parse(std::string_view text);
  // Into what comes before a condition, and that.
  static std::pair<std::string, std::string> split(std::string_view text);

  std::optional<u64> launch;
  std::optional<Dim3> block;
  std::optional<Dim3> thread;
  std::optional<u64> warp;
  std::optional<u64> lane;
  std::optional<Expression> expression;
};

// A whole number that is not negative; `what` names it in a refusal.
u64 count_in(std::string_view text, std::string_view what);

}  // namespace warpsim::debugger
