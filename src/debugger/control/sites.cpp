#include "debugger/control/sites.h"

namespace warpsim::debugger {
namespace {

bool is_meant(const Location& location, const std::string& file, const std::string& own_file) {
  return location.name.empty() ? own_file.empty() || file == own_file
                               : is_file(file, location.name);
}

std::vector<u32> sites_of_line(const Location& location, const CodeMap& code) {
  const std::string& own_file = code.entries[0].routine.file;
  std::set<const std::string*> files;
  for (const std::string& file : code.kernel->source_files) {
    if (is_meant(location, file, own_file)) files.insert(&file);
  }
  const auto sites_at = [&](u64 line) {
    std::set<u32> sites;
    for (u32 op = 0; op < code.places.size(); ++op) {
      const CodeMap::Place& place = code.places[op];
      const u32 body = code.entries[place.function].op;
      if (place.line == line && files.contains(place.file) && (place.starts_line || op < body))
        sites.insert(std::max(op, body));
    }
    return std::vector<u32>(sites.begin(), sites.end());
  };
  if (files.empty()) return {};
  const std::vector<u32> exact = sites_at(location.number);
  return exact.empty() ? sites_at(line_with_code(location, code.routines(), own_file)) : exact;
}

// A line that is no instruction stands for the next that is, within a function.
std::vector<u32> sites_of_ptx_line(u64 line, const CodeMap& code) {
  std::map<u32, u32> first_lines;  // by function
  u32 next = ~0U;
  for (const CodeMap::Place& place : code.places) {
    u32& first = first_lines.emplace(place.function, place.ptx_line).first->second;
    first = std::min(first, place.ptx_line);
    if (place.ptx_line >= line) next = std::min(next, place.ptx_line);
  }
  std::vector<u32> sites;
  for (u32 op = 0; op < code.places.size(); ++op) {
    const CodeMap::Place& place = code.places[op];
    if (place.starts_instruction && place.ptx_line == next && first_lines[place.function] <= line)
      sites.push_back(op);
  }
  return sites;
}

}  // namespace

u32 line_with_code(const Location& location, const std::vector<Routine>& routines,
                   const std::string& own_file) {
  u32 nearest = 0;
  for (const Routine& routine : routines) {
    const u32 line = routine.line_from(location.number);
    if (line != 0 && (nearest == 0 || line < nearest) && is_meant(location, routine.file, own_file))
      nearest = line;
  }
  return nearest;
}

std::vector<u32> sites_of(const Location& location, const CodeMap& code) {
  if (location.kind == Location::Kind::kLine) return sites_of_line(location, code);
  if (location.kind == Location::Kind::kPtxLine) return sites_of_ptx_line(location.number, code);
  std::vector<u32> sites;
  for (const CodeMap::Entry& entry : code.entries) {
    if (location.kind == Location::Kind::kFunction && entry.routine.is_called(location.name))
      sites.push_back(entry.op);
  }
  return sites;
}

}  // namespace warpsim::debugger
