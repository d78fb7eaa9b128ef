#include "power/energy.h"

namespace warpsim::power {

Energy::Energy(std::string_view part, Domain domain, const config::Option<double>& picojoules,
               Amount amount)
    : part(part), domain(domain), picojoules(picojoules), amount(std::move(amount)) {
  enrolled<Energy>().push_back(this);
}

Energy::Energy(std::string_view part, Domain domain, const config::Option<double>& picojoules,
               const Counter& counter)
    : Energy(part, domain, picojoules, [&counter](const Activity& activity) {
        return static_cast<double>(activity.counts[counter]);
      }) {}

StaticPower::StaticPower(std::string_view part, Domain domain, const config::Option<double>& watts,
                         const config::Option<u32>* units)
    : part(part), domain(domain), watts(watts), units(units) {
  enrolled<StaticPower>().push_back(this);
}

}  // namespace warpsim::power
