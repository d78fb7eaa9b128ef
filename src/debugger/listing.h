// Places in the source and the PTX, as text.
#pragma once

#include "debugger/session.h"

namespace warpsim::debugger {

// Refuses a file that cannot be read.
std::vector<std::string> source_lines(const std::string& path);

// "blur.cu:12", or without a source line "PTX line 40".
std::string place_text(const CodeMap& code, const std::string* file, u32 line, u32 op);
// The same for a micro-op that the view's thread has just done, with its line's text below. For one
// in the toolkit's code, it is the place of the user's call.
std::string site_text(View view, u32 op);
// A line of the PTX, without its runs of spaces.
std::string ptx_text(const CodeMap& code, u32 line);
// "lanes 0-15, 20"
std::string lanes_text(LaneMask lanes);
// What a warp of the cycle model issues next, and when it can.
std::string issue_text(const View& view, const timing::Inspector::WarpState& state);

// The frame's line of the source, or else of the PTX.
void show_line(Session& session, View& view, const StackFrame& frame);
// Where the thread in focus is. After a step within one function, its line is enough.
void show_stop(Session& session, const std::vector<std::string>& titles, bool has_stepped,
               bool shows_ptx);

}  // namespace warpsim::debugger
