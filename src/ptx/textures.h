// The syntax that only textures and surfaces have.
#pragma once

#include "ptx/syntax.h"

namespace warpsim::ptx {

// Turns the brackets of a texture or surface instruction into plain operands, in one shape:
//
//   tex, tld4   d, texture, sampler, c0, c1, c2, c3, {lod or two gradients,} offsets {, reference}
//   the others  {d,} handle {, c0, c1, c2, c3} {, value}
//
// Vectors are padded to four. A fetch that names no sampler gets its texture in that place. Any
// other instruction, or one that is malformed, stays as it is.
void flatten_texture_operands(Instruction& instruction);

// `field = word` in the initialiser of a sampler, as a number with the field's name. Throws.
Operand sampler_field(std::string_view field, std::string_view word);

}  // namespace warpsim::ptx
