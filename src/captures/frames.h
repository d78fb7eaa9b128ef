// A capture's files are Zstandard frames, one after the other, each with its checksum.
#pragma once

#include <string>
#include <string_view>

namespace warpsim::captures {

void append_frame(std::string& file, std::string_view contents);

// Takes the first off `file`, and gives its contents. Throws an Error that says what is wrong with
// it, such as "is cut short".
std::string take_frame(std::string_view& file);

}  // namespace warpsim::captures
