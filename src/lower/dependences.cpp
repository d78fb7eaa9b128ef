#include "lower/dependences.h"

#include <algorithm>

namespace warpsim::lower {
namespace {

using Needs = Dependences::Follower::Needs;

// A cut is a store that no access of its space crosses. They keep the work linear.
constexpr u32 kWritesBetweenCuts = 32;

}  // namespace

Dependences::Dependences(std::span<const Instruction> code, const LiveSet& live_at_end)
    : code_(code), nodes_(code.size()) {
  for (u32 i = 0; i < code.size(); ++i) {
    link_registers(i, live_at_end);
    link_effects(i);
  }
  for (const auto& [reg, holding] : current_)
    holdings_[holding].outlives = live_at_end.members()[reg];
}

u32 Dependences::producer_of(Register reg) const {
  const auto found = current_.find(reg);
  return found == current_.end() ? kNone : holdings_[found->second].producer;
}

void Dependences::link(u32 before, u32 after, Needs needs) {
  if (before == kNone || before == after) return;
  nodes_[before].followers.push_back({after, needs});
  ++nodes_[after].leaders;
}

u32 Dependences::holding_of(Register reg, const LiveSet& live) {
  const auto [found, is_new] = current_.emplace(reg, holdings_.size());
  if (is_new) holdings_.push_back({kNone, live.weight(reg)});
  return found->second;
}

void Dependences::link_registers(u32 i, const LiveSet& live) {
  const Instruction& instruction = code_[i];
  const auto read = [&](Register reg) {
    const u32 id = holding_of(reg, live);
    if (std::ranges::count(nodes_[i].reads, id) != 0) return;
    Holding& holding = holdings_[id];
    link(holding.producer, i, reg == instruction.guard.reg ? Needs::kGuard : Needs::kValue);
    holding.readers.push_back(i);
    nodes_[i].reads.push_back(id);
  };
  instruction.for_each_read(read);
  for (const Register reg : instruction.results) {
    if (!instruction.overwrites()) read(reg);
    const Holding& old = holdings_[holding_of(reg, live)];
    link(old.producer, i);
    for (const u32 reader : old.readers) link(reader, i);
    nodes_[i].writes.push_back(current_[reg] = holdings_.size());
    holdings_.push_back({i, live.weight(reg)});
  }
}

// Like ptxas, it tells accesses apart only by their offsets from one address. In shared memory
// it keeps their order even so, for code that counts on a warp's lanes running in step.
bool Dependences::may_overlap(u32 first, u32 second) const {
  const Instruction& a = code_[first];
  const Instruction& b = code_[second];
  const Space space = a.form->space;
  if (space != b.form->space) return space == Space::kGeneric || b.form->space == Space::kGeneric;
  const bool have_one_base =
      (space == Space::kGlobal || space == Space::kLocal) && a.is<"ld.", "st.">() &&
      b.is<"ld.", "st.">() && a.sources[0] == b.sources[0] &&
      (!a.sources[0].is_register() || nodes_[first].reads[0] == nodes_[second].reads[0]);
  return !have_one_base || (a.immediate < b.immediate + b.form->access_bytes &&
                            b.immediate < a.immediate + a.form->access_bytes);
}

void Dependences::link_accesses(u32 i) {
  const bool writes = code_[i].form->effect == Effect::kWrites;
  const bool is_cut = writes && ++writes_ % kWritesBetweenCuts == 0;
  for (u32 j = accesses_.size(); j-- > 0;) {
    const auto [earlier, was_cut] = accesses_[j];
    const bool earlier_writes = code_[earlier].form->effect == Effect::kWrites;
    if (!writes && !earlier_writes) continue;
    const bool is_alike = code_[earlier].form->space == code_[i].form->space;
    if ((is_alike && (is_cut || was_cut || (writes && earlier_writes))) || may_overlap(earlier, i))
      link(earlier, i);
    if (is_alike && was_cut) break;
  }
  accesses_.emplace_back(i, is_cut);
}

// Arithmetic can cross a barrier or an atomic, and a read of constants can cross an atomic.
void Dependences::link_effects(u32 i) {
  const Form& form = *code_[i].form;
  if (form.effect == Effect::kNone) return link(order_before_last_, i);
  link(form.effect == Effect::kReadsConstants ? last_barrier_ : last_order_, i);
  if (form.effect == Effect::kOrders) {
    for (const u32 earlier : std::exchange(since_order_, {})) link(earlier, i);
    accesses_.clear();
    order_before_last_ = std::exchange(last_order_, i);
    if (!code_[i].is<"atom.", "red.">()) last_barrier_ = i;
    return;
  }
  since_order_.push_back(i);
  if (form.flow == Flow::kCollective) link(std::exchange(last_collective_, i), i);
  if (form.effect == Effect::kReads || form.effect == Effect::kWrites) link_accesses(i);
}

}  // namespace warpsim::lower
