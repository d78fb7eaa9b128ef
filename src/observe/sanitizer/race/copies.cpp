#include "observe/sanitizer/race/copies.h"

#include <boost/icl/interval_map.hpp>

namespace warpsim::observe::race {

using Interval = boost::icl::right_open_interval<u64>;

struct Copies::Chain {
  // A copy's position on the chain, and its party.
  using Map =
      boost::icl::interval_map<u64, std::pair<u64, u32>, boost::icl::partial_enricher, std::less,
                               boost::icl::inplace_identity, boost::icl::inter_section, Interval>;

  Map read;
  Map written;
};

Copies::Copies() = default;
Copies::~Copies() = default;

void Copies::add(const Party& party, u64 address, u64 bytes, bool writes) {
  const std::size_t index =
      std::ranges::find(newest_, party.place.chain, &device::Precedence::Place::chain) -
      newest_.begin();
  newest_.resize(std::max(newest_.size(), index + 1));
  chains_.resize(newest_.size());
  newest_[index] = party.place;
  Chain::Map& map = writes ? chains_[index].written : chains_[index].read;
  map.set({Interval(address, address + bytes), {party.place.position, party.id}});
}

std::vector<Copies::Overlap> Copies::rivals(const Party& party, u64 address, u64 bytes,
                                            bool writes) const {
  std::vector<Overlap> found;
  const Interval range(address, address + bytes);
  for (std::size_t index = 0; index < chains_.size(); ++index) {
    if (party.precedence.knows(newest_[index])) continue;
    const auto search = [&](const Chain::Map& map, bool has_written) {
      for (auto [each, end] = map.equal_range(range); each != end; ++each) {
        const auto [position, id] = each->second;
        const Interval both = each->first & range;
        if (!party.precedence.knows({newest_[index].chain, position}))
          found.push_back({id, both.lower(), both.upper() - both.lower(), has_written});
      }
    };
    search(chains_[index].written, true);
    if (writes) search(chains_[index].read, false);
  }
  return found;
}

void Copies::forget(u64 address, u64 bytes) {
  for (Chain& chain : chains_) {
    for (Chain::Map* map : {&chain.read, &chain.written})
      map->erase(Interval(address, address + bytes));
  }
}

void Copies::forget_all() {
  newest_.clear();
  chains_.clear();
}

}  // namespace warpsim::observe::race
