// The commands that set, change and list breakpoints.
#include <filesystem>

#include "base/text.h"
#include "debugger/command.h"
#include "debugger/session.h"

namespace warpsim::debugger {
namespace {

using Kind = Breakpoint::Kind;
using enum Command::Group;

// A bare line is one of the file in focus, and no location at all is the line in focus.
std::string settled(Session& session, const std::string& where) {
  const bool has_focus = session.process != nullptr && session.process->focus;
  if (where.empty() && !has_focus) refuse("give a function, FILE:LINE, LINE or ptx:LINE");
  if (!where.empty()) {
    const Location location = Location::parse(where);
    if (!has_focus || location.kind != Location::Kind::kLine || !location.name.empty())
      return where;
  }
  View view = session.thread();
  const StackFrame& frame = view.frame();
  if (frame.file != nullptr)
    return fmt::format("{}:{}", std::filesystem::path(*frame.file).filename().string(),
                       where.empty() ? std::to_string(frame.line) : where);
  if (!where.empty()) refuse("this kernel has no source lines; build it with -G, or use ptx:LINE");
  return fmt::format("ptx:{}", view.code().places[frame.op].ptx_line);
}

template <bool kIsTemporary>
void set_breakpoint(Session& session, const std::string& arguments) {
  const auto [where, when] = Condition::split(arguments);
  const std::string location = settled(session, where);
  const Condition condition = Condition::parse(when);
  if (Location::parse(location).kind == Location::Kind::kCycle &&
      (condition.block || condition.thread || condition.warp || condition.lane ||
       condition.expression))
    refuse("a cycle is the same for all threads, so only 'launch N' can follow it");
  const Breakpoint& added =
      session.table.add({.where = location, .when = when, .is_temporary = kIsTemporary});
  session.say("{} at {}", added.title(), trimmed(location + ' ' + when));
}

void set_catchpoint(Session& session, const std::string& arguments) {
  const auto [head, when] = Condition::split(arguments);
  const std::vector<std::string> words = split(lowercase(head), ' ');
  const bool is_off = words.size() == 2 && words[1] == "off";
  if (words.size() != (is_off ? 2 : 1) || std::ranges::count(kEvents, words[0]) == 0)
    refuse("'catch' takes {}, and then a condition or 'off'",
           joined({std::begin(kEvents), std::end(kEvents)}, ", "));
  Condition::parse(when);
  if (is_off) {
    std::erase_if(session.table.breakpoints, [&](const Breakpoint& each) {
      return each.kind == Kind::kCatch && each.where == words[0];
    });
  }
  const Breakpoint& added = session.table.add(
      {.kind = Kind::kCatch, .where = words[0], .when = when, .is_enabled = !is_off});
  session.say("{}: {}", added.title(), trimmed(joined(words, " ") + ' ' + when));
}

template <Kind kKind>
void set_watchpoint(Session& session, const std::string& arguments) {
  auto [where, when] = Condition::split(arguments);
  // gdb's way to ask for the address, which is always what is watched here.
  for (const std::string_view option : {"-l ", "-location "}) {
    if (where.starts_with(option)) where = trimmed(where.substr(option.size()));
  }
  const Expression expression = Expression::parse(where);
  if (expression.assigns()) refuse("a watchpoint cannot change a value");
  Condition::parse(when);
  if (session.process == nullptr)
    refuse("a watchpoint needs the program's memory; stop in a kernel first, with 'start'");
  const Breakpoint watch{session.table.last_number + 1, kKind, where, when};
  View view = session.view();
  session.process->watches.add(watch, expression, view);
  session.say("{}: {}", session.table.add(watch).title(), trimmed(where + ' ' + when));
}

Breakpoint& numbered(Session& session, std::string_view text) {
  const std::optional<u32> number = parse_number<u32>(text);
  Breakpoint* breakpoint = number ? session.table.find(*number) : nullptr;
  if (breakpoint == nullptr)
    refuse("there is no breakpoint '{:.40}'; 'info breakpoints' lists them", text);
  return *breakpoint;
}

// Those of a list such as "1 3-5", or all.
std::vector<u32> numbers_in(Session& session, std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::vector<u32> numbers;
  for (const std::string& item : split(list, ' ')) {
    const std::size_t dash = item.find('-', 1);
    const u32 first = numbered(session, item.substr(0, dash)).number;
    const u64 last = dash == std::string::npos ? first : count_in(item.substr(dash + 1), "a range");
    for (const Breakpoint& each : session.table.breakpoints) {
      if (each.number >= first && each.number <= last) numbers.push_back(each.number);
    }
  }
  for (const Breakpoint& each : session.table.breakpoints) {
    if (list.empty()) numbers.push_back(each.number);
  }
  return numbers;
}

void remove(Session& session, const std::string& arguments) {
  for (const u32 number : numbers_in(session, arguments)) session.table.remove(number);
}

void clear(Session& session, const std::string& arguments) {
  const std::string where = settled(session, arguments);
  const std::string line = where.substr(where.rfind(':') + 1);
  const auto is_there = [&](const Breakpoint& each) {
    return each.kind == Kind::kBreak &&
           (each.where == where || (each.where == line && !where.starts_with("ptx:")));
  };
  if (std::erase_if(session.table.breakpoints, is_there) == 0)
    refuse("no breakpoint was set at {}", where);
}

template <bool kIsEnabled>
void enable(Session& session, const std::string& arguments) {
  for (const u32 number : numbers_in(session, arguments))
    session.table.find(number)->is_enabled = kIsEnabled;
}

// Into the breakpoint that the first word names, and the rest.
std::pair<Breakpoint&, std::string> split_number(Session& session, const std::string& arguments) {
  const std::size_t end = std::min(arguments.find_first_of(" \t"), arguments.size());
  return {numbered(session, arguments.substr(0, end)), trimmed(arguments.substr(end))};
}

void set_condition(Session& session, const std::string& arguments) {
  const auto [breakpoint, text] = split_number(session, arguments);
  const std::string when =
      text.empty() || Condition::split(text).first.empty() ? text : "if " + text;
  Condition::parse(when);
  breakpoint.when = when;
}

void ignore(Session& session, const std::string& arguments) {
  const auto [breakpoint, count] = split_number(session, arguments);
  breakpoint.ignores = count_in(count, "ignore");
  session.say("{} lets its next {} hits pass.", breakpoint.title(), breakpoint.ignores);
}

void list_breakpoints(Session& session, const std::string& /*arguments*/) {
  if (session.table.breakpoints.empty()) session.say("There are no breakpoints.");
  for (const Breakpoint& each : session.table.breakpoints) {
    session.say("{}: {}; hits: {}{}{}", each.title(), trimmed(each.where + ' ' + each.when),
                each.hits,
                each.ignores == 0 ? "" : fmt::format("; lets {} more pass", each.ignores),
                each.is_enabled ? "" : "; disabled");
    for (const std::string& command : each.commands) session.say("  {}", command);
  }
}

const Command kBreak{kBreakpoints,
                     "break",
                     "b,br",
                     "[LOCATION] [WHEN]",
                     "Stops each warp that comes there; at a kernel, only the first",
                     set_breakpoint<false>};
const Command kTbreak{kBreakpoints,
                      "tbreak",
                      "tb",
                      "[LOCATION] [WHEN]",
                      "Sets a breakpoint that goes after one stop",
                      set_breakpoint<true>};
const Command kCatch{kBreakpoints,
                     "catch",
                     "",
                     "EVENT [WHEN|off]",
                     "Limits the stops at a brkpt, fault, finding or deadlock",
                     set_catchpoint};
const Command kWatch{kBreakpoints,
                     "watch",
                     "wa",
                     "EXPR [WHEN]",
                     "Stops when any thread or copy changes the value",
                     set_watchpoint<Kind::kWatch>};
const Command kRwatch{kBreakpoints,
                      "rwatch",
                      "",
                      "EXPR [WHEN]",
                      "Stops when a thread reads it",
                      set_watchpoint<Kind::kReadWatch>};
const Command kAwatch{kBreakpoints,
                      "awatch",
                      "",
                      "EXPR [WHEN]",
                      "Stops at any read or write of it",
                      set_watchpoint<Kind::kAccessWatch>};
const Command kDelete{kBreakpoints, "delete", "d", "[N...]", "Removes these breakpoints, or all",
                      remove};
const Command kClear{kBreakpoints, "clear", "", "[LOCATION]", "Removes those that were set there",
                     clear};
const Command kEnable{kBreakpoints, "enable", "en", "[N...]", "Lets them stop the program again",
                      enable<true>};
const Command kDisable{
    kBreakpoints, "disable", "dis", "[N...]", "Keeps them, but lets the program pass",
    enable<false>};
const Command kCondition{
    kBreakpoints, "condition", "", "N [WHEN]", "Changes or removes a breakpoint's condition",
    set_condition};
const Command kIgnore{kBreakpoints, "ignore", "", "N COUNT", "Lets so many of its hits pass",
                      ignore};
const Command kCommands{
    kBreakpoints, "commands", "", "[N]", "Runs the lines from here to 'end' at each of its stops",
    nullptr};
const Command kInfoBreakpoints{kBreakpoints, "info breakpoints", "info b,info watchpoints",
                               "",           "Lists them",       list_breakpoints};

}  // namespace
}  // namespace warpsim::debugger
