// The commands that show the source, the PTX and a thread's calls.
#include <filesystem>

#include "base/text.h"
#include "debugger/command.h"
#include "debugger/listing.h"
#include "debugger/values/format.h"
#include "ptx/syntax.h"

namespace warpsim::debugger {
namespace {

using enum Command::Group;
constexpr u32 kLinesListed = 10;

// An empty file is the PTX.
Session::Cursor find_line(Session& session, const std::string& text) {
  const bool has_focus = session.process != nullptr && session.process->focus;
  const Location location = text.empty() ? Location{Location::Kind::kLine} : Location::parse(text);
  if (location.kind == Location::Kind::kCycle) refuse("a cycle has no lines");
  const auto line = static_cast<u32>(location.number);
  if (location.kind == Location::Kind::kPtxLine) return {"", line};
  if (has_focus && location.name.empty()) {
    View view = session.thread();
    const StackFrame& frame = view.frame();
    if (frame.file != nullptr) return {*frame.file, line != 0 ? line : frame.line};
    return {"", line != 0 ? line : view.code().places[frame.op].ptx_line};
  }
  const bool is_function = location.kind == Location::Kind::kFunction;
  for (const Routine& routine : session.routines()) {
    const bool is_meant = is_function ? routine.is_called(location.name)
                          : location.name.empty()
                              ? routine.is_kernel && !ptx::is_system_header(routine.file)
                              : is_file(routine.file, location.name);
    if (is_meant && !routine.lines.empty())
      return {routine.file, line != 0 ? line : *routine.lines.begin() + kLinesListed / 2 - 1};
  }
  if (!is_function && !location.name.empty()) return {location.name, line};
  refuse("no source is known{}; it takes nvcc -G or -lineinfo",
         is_function ? " for " + location.name : "");
}

void list_ptx(Session& session, u32 first, u32 last) {
  View view = session.view();
  const CodeMap& code = view.code();
  const u32 here = view.has_thread() ? code.places[view.frame().op].ptx_line : 0;
  if (first > code.text.last_line()) refuse("the PTX has only {} lines", code.text.last_line());
  for (u32 line = first; line <= std::min(last, code.text.last_line()); ++line)
    session.say("{}{:>6}  {}", line == here ? "=>" : "  ", line, ptx_text(code, line));
}

void list(Session& session, const std::string& arguments) {
  Session::Cursor start;
  u32 last = 0;
  if (session.listed && (arguments.empty() || arguments == "-")) {
    start = *session.listed;
    if (arguments == "-") start.line -= std::min(start.line - 1, 2 * kLinesListed);
  } else {
    const std::size_t comma = arguments.find_first_of("<(") == std::string::npos
                                  ? arguments.find(',')
                                  : std::string::npos;
    start = find_line(session, arguments == "-" ? "" : trimmed(arguments.substr(0, comma)));
    const std::string end = comma == std::string::npos ? "" : trimmed(arguments.substr(comma + 1));
    if (comma == std::string::npos) start.line -= std::min(start.line - 1, kLinesListed / 2);
    if (!end.empty()) last = std::min<u64>(count_in(end, "list"), 1 << 30);
  }
  if (last == 0) last = start.line + kLinesListed - 1;
  if (start.file.empty()) {
    list_ptx(session, start.line, last);
  } else {
    const std::vector<std::string> lines = source_lines(start.file);
    if (start.line > lines.size()) refuse("{} has only {} lines", start.file, lines.size());
    for (u32 line = start.line; line <= std::min<u64>(last, lines.size()); ++line)
      session.say("{}\t{}", line, lines[line - 1]);
  }
  session.listed = {start.file, last + 1};
}

// The instructions of the line in focus that lie together, and a few around them.
void disassemble(Session& session, const std::string& arguments) {
  if (!arguments.empty()) refuse("'disassemble' takes nothing; 'list ptx:LINE' shows other lines");
  constexpr u32 kAround = 4;
  constexpr u32 kMost = 40;
  View view = session.thread();
  const std::vector<CodeMap::Place>& places = view.code().places;
  const u32 op = view.frame().op;
  const CodeMap::Place& here = places[op];
  u32 first = here.ptx_line;
  u32 last = here.ptx_line;
  for (const CodeMap::Place& place : places) {
    const bool is_near =
        place.ptx_line + kMost > here.ptx_line && place.ptx_line < here.ptx_line + kMost;
    if (!is_near || here.file == nullptr || place.file != here.file || place.line != here.line)
      continue;
    first = std::min(first, place.ptx_line);
    last = std::max(last, place.ptx_line);
  }
  list_ptx(session, first - std::min(first - 1, kAround), last + kAround);
  session.listed = {"", last + kAround + 1};
}

void show_frame(Session& session, ThreadId id, u32 level) {
  View view = session.view_of(id, level);
  const StackFrame& frame = view.frame();
  std::vector<std::string> parameters;
  for (const Variable* variable : view.variables()) {
    if (!variable->is_parameter) continue;
    const Type& type = *variable->type;
    const bool is_short = (type.kind == Type::Kind::kReference ? *type.element : type).is_scalar();
    parameters.push_back(
        variable->name + '=' +
        (is_short ? formatted([&] { return view.value_of(*variable); }, view) : "..."));
  }
  session.say("#{:<2} {:.200} ({}) at {}", level, frame.function, joined(parameters, ", "),
              place_text(view.code(), frame.file, frame.line, frame.op));
}

void backtrace(Session& session, const std::string& arguments) {
  View view = session.thread();
  const u64 count = std::min<u64>(arguments.empty() ? ~0U : count_in(arguments, "backtrace"),
                                  view.frames().size());
  for (u32 level = 0; level < count; ++level) show_frame(session, view.id(), level);
}

// With a direction of 0, the number is the frame's own.
template <int kDirection>
void choose_frame(Session& session, const std::string& arguments) {
  View view = session.thread();
  const s64 now = session.process->level;
  const s64 number = arguments.empty() ? (kDirection == 0 ? now : 1)
                                       : static_cast<s64>(count_in(arguments, "a frame"));
  const s64 level = kDirection == 0 ? number : now + kDirection * number;
  if (level < 0 || level >= std::ssize(view.frames()))
    refuse("the thread's frames are 0 to {}", view.frames().size() - 1);
  session.process->level = level;
  session.listed.reset();
  show_frame(session, view.id(), level);
  show_line(session, view, view.frames()[level]);
}

void list_functions(Session& session, const std::string& part) {
  std::set<std::string> lines;
  for (const Routine& routine : session.routines()) {
    const bool is_own =
        routine.is_kernel || !(routine.file.empty() || ptx::is_system_header(routine.file));
    if (part.empty() ? !is_own : routine.name.find(part) == std::string::npos) continue;
    const std::string file = std::filesystem::path(routine.file).filename();
    lines.insert(fmt::format(
        "{} {:.200}{}", routine.is_kernel ? "kernel  " : "function", routine.name,
        routine.lines.empty() ? "" : fmt::format(" at {}:{}", file, *routine.lines.begin())));
  }
  if (lines.empty()) session.say("None is known.");
  for (const std::string& line : lines) session.say("{}", line);
}

const Command kList{
    kPlaces, "list", "l", "[LOCATION[,LAST]]", "Shows lines of the source or the PTX", list};
const Command kDisassemble{kPlaces,    "disassemble", "", "", "Shows the PTX of the line",
                           disassemble};
const Command kBacktrace{kPlaces,  "backtrace", "bt,where", "[N]", "Shows the thread's calls",
                         backtrace};
const Command kFrame{kPlaces, "frame", "f", "[N]", "Shows or chooses one of them", choose_frame<0>};
const Command kUp{kPlaces, "up", "", "[N]", "Chooses the caller", choose_frame<1>};
const Command kDown{kPlaces, "down", "", "[N]", "Chooses the callee", choose_frame<-1>};
const Command kFunctions{kPlaces,
                         "info functions",
                         "",
                         "[TEXT]",
                         "Lists the program's kernels and functions, or the kernel's",
                         list_functions};

}  // namespace
}  // namespace warpsim::debugger
