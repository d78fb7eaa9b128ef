// A table in each SM, which takes energy for each warp that starts and leaks all the while.
#include <warpsim/plugin.h>

namespace {

using namespace warpsim;

const Counter kWrites{"warp_table.writes", "writes", "One for each warp"};
const config::Option<double> kWrite{"warp_table.write_pj", "50", {0, 1e6}, "For each write"};
const config::Option<double> kLeakage{"warp_table.watts", "0.25", {0, 100}, "Of each SM's table"};

const power::Energy kDynamic{"warp_table", Domain::kSm, kWrite, kWrites};
const power::StaticPower kStatic{"warp_table", Domain::kSm, kLeakage, &gpu::kSms};

const timing::Probe kProbe{[](timing::SmSite& sm) {
  sm.warp_started.listen(
      [&sm](const timing::WarpEvent& event) { sm.count(kWrites, event.warp.grid); });
}};

}  // namespace
