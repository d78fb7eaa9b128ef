// The `-name value` pairs of a GPGPU-Sim config file.
#pragma once

#include <map>

#include "config/gpgpusim/setting.h"

namespace warpsim::config::gpgpusim {

class Options {
 public:
  // Throws an Error that gives the line of an unknown option, or of a malformed value.
  Options(const std::string& file, const std::string& text);

  [[nodiscard]] const std::string& file() const { return file_; }
  // The fields of the last value that the file gives to each option, by the option's name.
  [[nodiscard]] const std::map<std::string, std::vector<Setting>>& stated() const {
    return fields_;
  }
  // Those of one option, else those of GPGPU-Sim's default.
  [[nodiscard]] std::vector<Setting> fields(const std::string& name) const;

 private:
  void read(const std::string& file, const std::string& text);
  void include(const Setting& setting, const std::string& from);

  std::string file_;
  std::map<std::string, std::vector<Setting>> fields_;
  u32 count_ = 0;
  u32 includes_ = 0;
};

}  // namespace warpsim::config::gpgpusim
