// The video instructions, whose operands carry selectors such as `a.b2` and `-b.h1`. Lowering
// passes those on as one more source, a literal with 16 bits for each operand.
#pragma once

#include <string_view>

#include "base/types.h"

namespace warpsim::isa {

bool is_video(std::string_view instruction);

// The bits of that literal for the operand at `position`. `suffix` has no dot and may be empty.
// Throws if the operand cannot be written so.
u64 video_selector(std::string_view instruction, u32 position, std::string_view suffix,
                   bool is_negated);

}  // namespace warpsim::isa
