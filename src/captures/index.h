// The names of a capture's files, and the one that lists the others. docs/captures.md has the
// format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::captures {

constexpr std::string_view kIndexFile = "capture.json";

// CRC-64/XZ, in hexadecimal.
std::string checksum_of(std::string_view bytes);

std::string launch_file(u64 number);
std::string code_file(const std::string& checksum);
std::string gpu_file(u32 number);

struct Index {
  static constexpr u32 kVersion = 1;

  // Both throw an Error that names the file and the cause.
  static Index read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;

  std::string run;  // the `warpsim run` that made it, if one did
  u64 launches = 0;
  u64 bytes = 0;                  // of their files
  std::vector<std::string> gpus;  // the checksums of the configs
};

// The whole of one of its files. Throws an Error that names it.
std::string contents_of(const std::filesystem::path& file);

}  // namespace warpsim::captures
