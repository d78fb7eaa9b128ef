// OpenCL's image formats, in the terms of the texture unit.
#pragma once

#include <CL/cl.h>

#include <vector>

#include "exec/memory/texture.h"

namespace warpsim::opencl {

std::vector<cl_image_format> supported_formats();

// With the image's texel format and the order of its channels. Refuses an invalid or unsupported
// format.
exec::Descriptor descriptor_of(const cl_image_format* format);

// The bytes of the texel that has this colour: four floats, or four integers.
std::vector<std::byte> texel_of(const exec::Descriptor& descriptor, const void* colour);

}  // namespace warpsim::opencl
