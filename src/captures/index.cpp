#include "captures/index.h"

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/output_file.h"
#include "base/system.h"

namespace warpsim::captures {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kFormat = "warpsim capture";

}  // namespace

std::string checksum_of(std::string_view bytes) {
  boost::crc_optimal<64, 0x42F0'E1EB'A9EA'3693, ~u64{0}, ~u64{0}, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return fmt::format("{:016x}", crc.checksum());
}

std::string launch_file(u64 number) { return fmt::format("launch-{}.zst", number); }
std::string code_file(const std::string& checksum) {
  return fmt::format("code-{}.ptx.zst", checksum);
}
std::string gpu_file(u32 number) { return fmt::format("gpu-{}.config", number); }

std::string contents_of(const std::filesystem::path& file) {
  try {
    return read_file(file);
  } catch (const std::system_error& error) {
    fail(Status::kBadSetting, "cannot read the capture's {}: {}", file.string(),
         error.code().message());
  }
}

Index Index::read(const std::filesystem::path& folder) {
  const std::string file = folder / kIndexFile;
  const std::string text = contents_of(file);
  try {
    const Json json = Json::parse(text);
    if (json.at("format") != kFormat)
      fail(Status::kBadSetting, "{} is not the index of a capture", file);
    if (const u64 version = json.at("version"); version != kVersion) {
      fail(Status::kBadSetting,
           "{} is of version {}, and this warpsim reads version {}; use a later warpsim", file,
           version, kVersion);
    }
    return {json.at("run"), json.at("launches"), json.at("bytes"), json.at("gpus")};
  } catch (const Json::parse_error& error) {
    fail(Status::kBadSetting, "{} is {}", file,
         error.byte > text.size() ? "cut short" : fmt::format("damaged at byte {}", error.byte));
  } catch (const Json::exception&) {
    fail(Status::kBadSetting, "{} is damaged: a field is missing or of the wrong type", file);
  }
}

void Index::write(const std::filesystem::path& folder) const {
  const Json json{{"format", kFormat},    {"version", kVersion}, {"run", run},
                  {"launches", launches}, {"bytes", bytes},      {"gpus", gpus}};
  replace_file(folder / kIndexFile,
               json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace warpsim::captures
