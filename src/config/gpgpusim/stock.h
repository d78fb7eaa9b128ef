// The values of the files that GPGPU-Sim ships, by which an edit is told from what was always
// there.
#pragma once

#include "config/gpgpusim/options.h"

namespace warpsim::config::gpgpusim {

class Stock {
 public:
  // Takes the stock file that agrees with `options` in most. One file, since a value that is stock
  // for one GPU is an edit for another.
  explicit Stock(const Options& options);

  // The stock file's value for that field, else GPGPU-Sim's default if that is recorded.
  [[nodiscard]] std::optional<Setting> original(const Setting& field) const;
  [[nodiscard]] bool is_edited(const Setting& field) const;
  // The options that were taken out of the stock file. A file that was written anew has none.
  [[nodiscard]] const std::vector<std::string>& removed() const { return removed_; }

 private:
  std::map<std::string, std::vector<Setting>> fields_;
  std::vector<std::string> removed_;
};

}  // namespace warpsim::config::gpgpusim
