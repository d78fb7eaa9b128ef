// Each parser that we wrote, as a function of any bytes. It may refuse them, but not crash or hang.
#pragma once

#include <string_view>

namespace warpsim::test {

// `parser` is ptx, binary, config, gpgpusim or statistics. Returns whether it took the bytes.
bool feed(std::string_view parser, std::string_view bytes);

}  // namespace warpsim::test
