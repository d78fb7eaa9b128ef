#include "observe/sanitizer/race/records.h"

namespace warpsim::observe::race {

void Records::add_copy(u64 address, u64 bytes, bool writes) {
  if (bytes == 0) return;
  const Party& party = parties.newest();
  const Side side{&party, {.writes = writes}};
  for (const Copies::Overlap& copy : copies.rivals(party, address, bytes, writes)) {
    findings.add({side, {&parties[copy.party], {.writes = copy.writes}}, copy.address});
  }
  copies.add(party, address, bytes, writes);
  if (std::ranges::all_of(newest_kernels,
                          [&](const auto& each) { return party.precedence.knows(each.second); }))
    return;
  global.visit(address, bytes, [&](u64 start, const Line& line, ByteMask mask) {
    if (line.newest_party < parties.first()) return;
    for (const Touch& touch : line.touches) {
      const Party& other = parties[touch.party];
      if ((touch.bytes & mask) == 0 || !(writes || touch.kind.writes) || party.follows(other) ||
          may_meet_copy(*other.kernel, touch))
        continue;
      const u32 byte = first_of(touch.bytes & mask);
      findings.add({side, Side::of(other, touch, byte), start + byte});
    }
  });
}

void Records::forget_parties() {
  parties.forget_all();
  newest_kernels.clear();
  copies.forget_all();
  findings.forget_parties();
}

}  // namespace warpsim::observe::race
