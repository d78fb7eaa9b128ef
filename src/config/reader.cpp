#include "config/reader.h"

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "config/clocks.h"
#include "config/file.h"
#include "config/gpgpusim/translate.h"

namespace warpsim::config {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

fs::path shipped_folder() { return installation_root() / "configs"; }

// A shipped name wins, so that `h100` means the same in every directory.
fs::path locate(const std::string& gpu, const fs::path& folder) {
  std::error_code ignored;
  if (gpu.find('/') == std::string::npos) {
    fs::path shipped = shipped_folder() / (lowercase(gpu) + ".config");
    if (fs::exists(shipped, ignored)) return shipped;
  }
  fs::path file = folder / gpu;
  // GPGPU-Sim keeps each GPU in a folder.
  if (fs::exists(file / gpgpusim::kFileName, ignored)) return file / gpgpusim::kFileName;
  if (!fs::exists(file, ignored)) {
    fail(Status::kBadSetting, "'{}' is neither a file nor a shipped GPU ({})", gpu,
         joined(shipped_gpus(), ", "));
  }
  return file;
}

std::string unquoted(const std::string& text) {
  constexpr const char* kOuter = "\"' \t\v\f";
  const std::size_t start = text.find_first_not_of(kOuter);
  if (start == std::string::npos) return "";
  const bool is_quoted = start != 0 && text[0] == text.back();
  return is_quoted ? text.substr(start, text.find_last_not_of(kOuter) + 1 - start) : text;
}

class Reader {
 public:
  Reader(Config& config, Notice notice) : config_(config), notice_(notice) {}

  void read(const fs::path& file, const std::string& text) {
    if (gpgpusim::is_config(file, text)) {
      for (const std::string& notice : gpgpusim::translate(file, text, config_)) {
        if (notice_ == Notice::kPrint) log::warning_once(notice);
      }
      return;
    }
    open_files_.push_back(file);
    std::istringstream lines(text);
    std::string section;
    u32 number = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::string place = fmt::format("{}:{}", file.string(), ++number);
      line = without_comment(line);
      if (line.starts_with('[') && line.ends_with(']')) {
        section = trimmed(line.substr(1, line.size() - 2)) + '.';
      } else if (!line.empty()) {
        read_setting(line, section, place);
      }
    }
    open_files_.pop_back();
    gpu::settle_reference_clock(config_, file.string());
  }

 private:
  void read_setting(const std::string& line, const std::string& section, const std::string& place) {
    const po::option option = parse_line(line, place);
    if (lowercase(option.string_key) == "include") {
      include(unquoted(option.value[0]), place);
    } else {
      config_.set(section + option.string_key, unquoted(option.value[0]), place);
    }
  }

  static po::option parse_line(const std::string& line, const std::string& place) {
    try {
      std::istringstream stream(line);
      return po::parse_config_file(stream, po::options_description(), true).options.at(0);
    } catch (const std::logic_error&) {
      fail(Status::kBadSetting, "{}: expected '[section]' or 'key = value', not '{:.100}'", place,
           line);
    }
  }

  void include(const std::string& name, const std::string& place) {
    fs::path file;
    std::string text;
    try {
      file = locate(name, open_files_.back().parent_path());
      text = read_text(file);
    } catch (const Error& error) {
      fail(Status::kBadSetting, "{}: {}", place, error.what());
    }
    std::error_code ignored;
    for (const fs::path& open : open_files_) {
      if (fs::equivalent(open, file, ignored)) {
        fail(Status::kBadSetting, "{}: {} includes itself", place, file.string());
      }
    }
    if (++includes_ > kMostIncludes) {
      fail(Status::kBadSetting, "{}: more than {} includes", place, kMostIncludes);
    }
    read(file, text);
  }

  Config& config_;
  Notice notice_;
  std::vector<fs::path> open_files_;
  u32 includes_ = 0;
};

std::string default_gpu() {
  std::error_code ignored;
  if (fs::exists("warpsim.config", ignored)) return "warpsim.config";
  if (fs::exists(gpgpusim::kFileName, ignored)) return std::string(gpgpusim::kFileName);
  return "h100";
}

}  // namespace

std::vector<std::string> shipped_gpus() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(shipped_folder(), ignored)) {
    if (entry.path().extension() == ".config") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

Config read_gpu(const std::string& gpu, const std::vector<std::string>& overrides, Notice notice) {
  Config config;
  const fs::path file = locate(gpu, {});
  Reader(config, notice).read(file, read_text(file));
  for (const std::string& setting : overrides) {
    const std::string place = "--set " + setting;
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) fail(Status::kBadSetting, "{}: expected KEY=VALUE", place);
    config.set(trimmed(setting.substr(0, equals)), trimmed(setting.substr(equals + 1)), place);
  }
  config.check(file.string());
  return config;
}

std::string locate_gpu(const std::string& gpu) { return fs::absolute(locate(gpu, {})); }

std::vector<std::string> gpus_or_default(const std::vector<std::string>& gpus) {
  return gpus.empty() ? std::vector{default_gpu()} : gpus;
}

std::vector<Config> read_gpus(const std::vector<std::string>& gpus,
                              const std::vector<std::string>& overrides, Notice notice) {
  std::vector<Config> configs;
  for (const std::string& gpu : gpus_or_default(gpus)) {
    configs.push_back(read_gpu(gpu, overrides, notice));
  }
  return configs;
}

}  // namespace warpsim::config
