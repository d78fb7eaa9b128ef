#include "debugger/listing.h"

#include <filesystem>
#include <sstream>

#include "base/system.h"
#include "base/text.h"

namespace warpsim::debugger {
namespace {

constexpr std::size_t kLongestName = 100;

std::string line_text(const CodeMap& code, const std::string* file, u32 line, u32 op) {
  if (file == nullptr)
    return fmt::format("{}\t{}", code.places[op].ptx_line,
                       ptx_text(code, code.places[op].ptx_line));
  try {
    const std::vector<std::string> lines = source_lines(*file);
    if (line > lines.size()) refuse("{} has only {} lines now", *file, lines.size());
    return fmt::format("{}\t{}", line, lines[line - 1]);
  } catch (const Error& error) {
    return fmt::format("{}\t<{}>", line, error.what());
  }
}

}  // namespace

std::vector<std::string> source_lines(const std::string& path) {
  std::error_code ignored;
  // A program may have been built elsewhere.
  const std::filesystem::path found = std::filesystem::is_regular_file(path, ignored)
                                          ? path
                                          : std::filesystem::path(path).filename().string();
  if (!std::filesystem::is_regular_file(found, ignored)) refuse("cannot find {}", path);
  std::istringstream text;
  try {
    text.str(read_file(found));
  } catch (const std::system_error& error) {
    refuse("cannot read {}: {}", path, error.code().message());
  }
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);)
    lines.push_back(line.substr(0, line.find('\r')));
  return lines;
}

std::string place_text(const CodeMap& code, const std::string* file, u32 line, u32 op) {
  if (file == nullptr) return fmt::format("PTX line {}", code.places[op].ptx_line);
  return fmt::format("{}:{}", std::filesystem::path(*file).filename().string(), line);
}

std::string site_text(View view, u32 op) {
  const CodeMap& code = view.code();
  StackFrame site{.op = op, .file = code.places[op].file, .line = code.places[op].line};
  for (const StackFrame& frame : view.frames()) {
    if (code.is_library(site.file)) site = frame;
  }
  return place_text(code, site.file, site.line, site.op) + '\n' +
         line_text(code, site.file, site.line, site.op);
}

std::string ptx_text(const CodeMap& code, u32 line) {
  std::string text(code.text.line(line));
  std::ranges::replace(text, '\t', ' ');
  return joined(split(text, ' '), " ");
}

std::string lanes_text(LaneMask lanes) {
  std::vector<std::string> runs;
  for (u64 left = lanes; left != 0;) {
    const u32 first = std::countr_zero(left);
    const u32 last = first + std::countr_one(left >> first) - 1;
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    left &= ~u64{0} << (last + 1);
  }
  return (std::has_single_bit(lanes) ? "lane " : "lanes ") + joined(runs, ",");
}

std::string issue_text(const View& view, const timing::Inspector::WarpState& state) {
  const CodeMap& code = view.code();
  const std::string when =
      state.ready == kNever
          ? ""
          : fmt::format(" until cycle {}", (state.ready - view.resident().launch.grid.start).count);
  if (view.companions() == 0 && state.ahead == 0)
    return fmt::format("has issued all; {}{}", state.reason, when);
  const CodeMap::Place& place = code.places[state.op];
  const std::string source =
      place.file == nullptr
          ? ""
          : fmt::format(" ({})", place_text(code, place.file, place.line, state.op));
  return fmt::format("issues PTX line {}{} next; {}{}", place.ptx_line, source, state.reason, when);
}

void show_line(Session& session, View& view, const StackFrame& frame) {
  session.say("{}", line_text(view.code(), frame.file, frame.line, frame.op));
}

void show_stop(Session& session, const std::vector<std::string>& titles, bool has_stepped,
               bool shows_ptx) {
  // An instruction is stepped wherever it is.
  if (shows_ptx) session.process->level = 0;
  View view = session.thread();
  const CodeMap& code = view.code();
  const StackFrame& frame = view.frame();
  const std::string place = fmt::format("{:.{}} at {}", frame.function, kLongestName,
                                        place_text(code, frame.file, frame.line, frame.op));
  const LaneMask lanes = view.companions();
  const std::string company = lanes == 0 || lanes == view.warp().groups().live()
                                  ? ""
                                  : fmt::format(" [{}]", lanes_text(lanes));
  const std::string context = fmt::format("{}{}", frame.function, company);
  if (!has_stepped) {
    std::string head = titles.empty() ? view.name() : joined(titles, ", ") + ", " + view.name();
    head[0] = static_cast<char>(std::toupper(head[0]));
    session.say("{}, in {}{}", head, place, company);
  } else if (context != session.shown_context) {
    session.say("In {}{}", place, company);
  }
  session.shown_context = context;
  show_line(session, view, frame);
  if (shows_ptx && frame.file != nullptr)
    session.say("=> {}", line_text(code, nullptr, 0, frame.op));
  if (!session.table.displays.empty()) session.execute("display");
}

}  // namespace warpsim::debugger
