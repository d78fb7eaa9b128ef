// A loop of one block whose trips can be counted before it starts, and copies of its body.
#pragma once

#include <optional>
#include <unordered_map>

#include "lower/ir.h"

namespace warpsim::lower {

class CountedLoop {
 public:
  // Nothing unless the block branches back to itself while a counter has not reached a fixed bound.
  static std::optional<CountedLoop> find(const Function& function, BlockId id);

  [[nodiscard]] Register counter() const { return counter_; }
  [[nodiscard]] const Value& bound() const { return bound_; }
  [[nodiscard]] bool ends_on_equality() const;

  // The trips from this value of the counter. One if the counter would pass its bound by wrapping.
  [[nodiscard]] u32 trips_from(u64 start) const;
  // The PTX instructions of so many trips.
  [[nodiscard]] u64 ptx_count(u32 trips) const;
  // Leaves each lane's trips in `result`, and counts the PTX instructions of them all.
  [[nodiscard]] Instruction count_trips(Register result) const;
  [[nodiscard]] static bool is_count_of_trips(const Instruction& instruction);

  // The work of several trips, without tests. Counters advance once, at the end.
  [[nodiscard]] std::vector<Instruction> repeat(u32 trips, Function& function, Forms& forms) const;

 private:
  // In trip k it is base + offset + k * stride.
  struct Linear {
    Register base;
    u64 offset = 0;
    u64 stride = 0;
  };
  using Linears = std::unordered_map<Register, Linear>;

  explicit CountedLoop(const Block& block) : block_(&block) {}
  bool read_test(const Instruction& test, const Linears& values, const Function& function);
  [[nodiscard]] bool is_invariant(const Value& value) const {
    return !value.is_register() || !steps_.contains(value.reg);
  }
  static std::optional<Linear> shifted(const Instruction& instruction, const Linears& values);
  std::optional<Linear> derived(const Instruction& instruction, const Linears& values,
                                Function& function, std::vector<Instruction>& bases) const;

  const Block* block_;
  // For each register that the loop writes: what a trip adds to it, or 0 if it is no counter.
  std::map<Register, u64> steps_;
  Register counter_ = kNone;
  Value bound_;
  Width width_ = Width::kWord;
  u64 first_offset_ = 0;  // of the counter, at the first test
  u32 test_ = 0;
};

}  // namespace warpsim::lower
