// `--observe cycle_log`: what one SM issues in each cycle, and what each instruction waited for.
#include <cstdio>

#include "base/log.h"
#include "base/text.h"
#include "config/gpu.h"
#include "device/observers.h"
#include "exec/block.h"
#include "report/listing.h"

namespace warpsim::observe {
namespace {

using config::Option;

const Option<u32> kSm{"cycle_log.sm", "0", {0, 1023}, "The SM that --observe cycle_log follows"};
const Option<Cycles> kFirst{
    "cycle_log.from", "0", {0, 1e15}, "The first cycle of each kernel that it logs"};
const Option<u32> kMostLines{"cycle_log.lines", "100000", {1, 4e9}, "Where the log stops"};

class CycleLog : public Observer {
 public:
  explicit CycleLog(const Setup& setup)
      : sm_(setup.config[kSm]),
        first_(setup.config[kFirst]),
        lines_left_(setup.config[kMostLines]) {
    setup.config.require(sm_ < setup.config[gpu::kSms], {&kSm, &gpu::kSms},
                         "the GPU has no such SM");
    if (setup.settings.functional) log::warning_once("a functional run has no cycles to log");
    watches_issues = true;
  }

  void on_issue(const Issue& issue) override {
    const exec::Grid& grid = issue.block.grid();
    const Cycles cycle = issue.cycle - grid.start;
    if (issue.block.sm() != sm_ || cycle < first_ || lines_left_ == 0) return;
    if (&grid != grid_) begin(grid);
    const Dim3 block = issue.block.id();
    const u32 line = grid.kernel().infos[issue.op].ptx_line;
    constexpr std::string_view kPrefix = "stall.";
    fmt::print(
        stderr, kColumns, cycle.count, issue.sub_core,
        fmt::format("{},{},{}", block.x, block.y, block.z), issue.warp.index(), issue.waited.count,
        issue.waited == Cycles{} ? "-" : issue.reason.substr(kPrefix.size()), line, ptx_[line]);
    if (--lines_left_ == 0) log::info(fmt::format("the log stops here, at {}", kMostLines.name));
  }

  void on_kernel_end(const exec::Grid& /*grid*/, const Queue& /*queue*/) override {
    grid_ = nullptr;
  }

 private:
  static constexpr const char* kColumns = "{:>9} {:>8} {:>10} {:>4} {:>6} {:<13} {:>5} {}\n";

  void begin(const exec::Grid& grid) {
    grid_ = &grid;
    ptx_.clear();
    for (const report::Listing::Line& line : report::ptx_of(grid.kernel()))
      ptx_[line.number] = line.text;
    log::info(
        fmt::format("SM {}, launch {}, {}", sm_, grid.launch.id, demangled(grid.kernel().symbol)));
    fmt::print(stderr, kColumns, "cycle", "sub-core", "block", "warp", "waited", "for", "line",
               "PTX");
  }

  const u32 sm_;
  const Cycles first_;
  u32 lines_left_;
  const exec::Grid* grid_ = nullptr;
  std::map<u32, std::string> ptx_;
};

const Plugin kPlugin{"cycle_log", std::type_identity<CycleLog>{}};

}  // namespace
}  // namespace warpsim::observe
