#include "report/findings.h"

#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string energy_text(double joules) {
  return joules < 1 ? fmt::format("{:.3f} mJ", 1000 * joules) : fmt::format("{:.3f} J", joules);
}

std::vector<Finding> findings_of(const Measures& measures) { return Diagnosis(measures).all(); }

}  // namespace warpsim::report
