#include "lower/counted_loop.h"

#include <algorithm>
#include <bit>
#include <set>

#include "exec/context.h"
#include "exec/warp/warp.h"

namespace warpsim::lower {
namespace {

// How a loop decides to go on: while the counter is below its bound, unless these say otherwise.
constexpr u32 kDiffers = 1;
constexpr u32 kInclusive = 2;
constexpr u32 kDescends = 4;
constexpr u32 kSigned = 8;

// `first` is the counter at the first test.
template <class T>
u32 trips_of(T first, T bound, T step, u32 test) {
  constexpr T kMostTrips = 1U << 30;
  // Mirrored, every counter ascends and has no sign.
  const T sign = (test & kSigned) != 0 ? ~(~T{0} >> 1) : 0;
  const T mirror = (test & kDescends) != 0 ? ~sign : sign;
  first ^= mirror;
  bound ^= mirror;
  if ((test & kDescends) != 0) step = -step;
  if ((test & kInclusive) != 0) ++bound;
  if ((test & kDiffers) != 0 ? first == bound : first >= bound) return 1;
  const T rest = bound - first - 1;
  const T more = 1 + (std::has_single_bit(step) ? rest >> std::countr_zero(step) : rest / step);
  const T last = first + more * step;
  const bool arrives = (test & kDiffers) != 0 ? last == bound : last >= bound;
  return arrives && more < kMostTrips ? 1 + more : 1;
}

// Its sources are the counter, the bound, the counter's offset at the first test, its step, and the
// PTX instructions of a trip. `immediate` of those are left out of the last trip.
template <class T>
void count(exec::Context& context, const exec::MicroOp& op, exec::LaneMask mask) {
  const T* counter = context.lanes<T>(op.source(0));
  const T* bound = context.lanes<T>(op.source(1));
  const T offset = *context.lanes<T>(op.source(2));
  const T step = *context.lanes<T>(op.source(3));
  const u64 each = *context.lanes<u32>(op.source(4));
  u32* result = context.lanes<u32>(op.result());
  u32 most = 0;
  u64 total = 0;
  for (const u32 lane : exec::SetBits(mask)) {
    const u32 trips = trips_of<T>(counter[lane] + offset, bound[lane], step, op.mode);
    result[lane] = trips;
    most = std::max(most, trips);
    total += trips;
  }
  context.warp->count_ahead(most * each - op.immediate,
                            total * each - std::popcount(mask) * op.immediate);
}

const Form& trips_form(Width width) {
  static const auto& forms = *new std::array{
      Form{{.handlers = exec::scalar(count<u32>), .effect = Effect::kUsesLanes}, "trips.b32"},
      Form{{.handlers = exec::scalar(count<u64>), .effect = Effect::kUsesLanes}, "trips.b64"}};
  return forms[width == Width::kWide ? 1 : 0];
}

// What the result grows by when source `operand` grows by one; nothing if that is not fixed.
std::optional<u64> slope(const Instruction& instruction, u32 operand) {
  if (instruction.is_integer_add() || instruction.is<"add3.", "cvt.u32.u64">()) return 1;
  if (instruction.is<"lea.">()) return operand == 0 ? u64{1} << instruction.mode : 1;
  if (instruction.is<"mad.lo.s32", "mad.lo.s64", "mad.wide.s32", "mad.wide.u32">() && operand == 2)
    return 1;
  if (operand != 0 || instruction.sources.size() < 2 || !instruction.sources[1].is_literal())
    return std::nullopt;
  const u64 number = instruction.sources[1].constant.value;
  if (instruction.is<"mul.lo.s32", "mul.lo.s64", "mad.lo.s32", "mad.lo.s64">()) return number;
  if (instruction.is<"shl.b32", "shl.b64">() && number < 32) return u64{1} << number;
  return std::nullopt;
}

Instruction sum(Register result, Register base, u64 number, const Instruction& original,
                const Function& function, Forms& forms) {
  const Width width = function.registers[result];
  const Value offset = Value::literal(number, width);
  Instruction add(forms[width == Width::kWide ? "add.s64" : "add.s32"], original.origin);
  add.results = {result};
  add.sources = {{base}, offset};
  if (offset.number() == 0) add.become(forms.move(width), {{base}});
  return add;
}

}  // namespace

// A copy of a known value, or its sum with a number.
std::optional<CountedLoop::Linear> CountedLoop::shifted(const Instruction& instruction,
                                                        const Linears& values) {
  const bool adds = instruction.is_integer_add() && instruction.sources[1].is_literal();
  if (instruction.is_guarded() || !(adds || instruction.is_copy())) return std::nullopt;
  const auto known = values.find(instruction.sources[0].reg);
  if (known == values.end()) return std::nullopt;
  Linear linear = known->second;
  if (adds) linear.offset += instruction.sources[1].number();
  return linear;
}

std::optional<CountedLoop> CountedLoop::find(const Function& function, BlockId id) {
  const Block& block = function.blocks[id];
  if (block.targets != std::vector{id} || block.code.back().form->flow != Flow::kBranch ||
      block.next == id) {
    return std::nullopt;
  }
  CountedLoop loop(block);
  std::set<Register> guarded;
  Linears values;
  for (const Instruction& instruction : block.code) {
    for (const Register reg : instruction.results) {
      loop.steps_[reg] = 0;
      if (instruction.is_guarded()) guarded.insert(reg);
      if (function.registers[reg] != Width::kPredicate) values.emplace(reg, Linear{reg});
    }
  }
  const Instruction* test = nullptr;
  Linears at_test;
  for (const Instruction& instruction : block.code) {
    if (std::ranges::count(instruction.results, block.code.back().guard.reg) != 0) {
      test = &instruction;
      at_test = values;
    }
    const std::optional<Linear> linear = shifted(instruction, values);
    for (const Register reg : instruction.results) values.erase(reg);
    if (linear) values[instruction.results[0]] = *linear;
  }
  for (auto& [reg, step] : loop.steps_) {
    const auto last = values.find(reg);
    if (last != values.end() && last->second.base == reg && !guarded.contains(reg))
      step = Value::literal(last->second.offset, function.registers[reg]).number();
  }
  if (test == nullptr || !loop.read_test(*test, at_test, function)) return std::nullopt;
  return loop;
}

bool CountedLoop::is_count_of_trips(const Instruction& instruction) {
  return instruction.form == &trips_form(Width::kWord) ||
         instruction.form == &trips_form(Width::kWide);
}

bool CountedLoop::read_test(const Instruction& test, const Linears& values,
                            const Function& function) {
  // "setp.lt.s32"
  const std::string_view name = test.name();
  if (!test.is<"setp.">() || name.size() != 11 || name[8] == 'f' || ends_with<"16">(name) ||
      test.is_guarded() || test.results.size() != 1) {
    return false;
  }
  const u32 side = is_invariant(test.sources[0]) ? 1 : 0;
  const auto tested = values.find(test.sources[side].reg);
  bound_ = test.sources[1 - side];
  if (tested == values.end() || !is_invariant(bound_)) return false;
  counter_ = tested->second.base;
  width_ = function.registers[counter_];
  first_offset_ = tested->second.offset;
  const auto step = static_cast<s64>(steps_.at(counter_));

  const std::string_view relation = name.substr(5, 2);
  const bool inverted = block_->code.back().guard_inverted;
  test_ = step < 0 ? kDescends : 0;
  if (relation == "eq" || relation == "ne") {
    test_ |= kDiffers;
    return step != 0 && inverted == (relation == "eq");
  }
  if (name[8] == 's') test_ |= kSigned;
  if ((relation[1] == 'e' || relation[1] == 's') != inverted) test_ |= kInclusive;
  const bool goes_on_below = ((relation[0] == 'l') != inverted) == (side == 0);
  return step != 0 && goes_on_below == (step > 0);
}

bool CountedLoop::ends_on_equality() const { return (test_ & kDiffers) != 0; }

u32 CountedLoop::trips_from(u64 start) const {
  const u64 first = start + first_offset_;
  const u64 step = steps_.at(counter_);
  return width_ == Width::kWide ? trips_of<u64>(first, bound_.constant.value, step, test_)
                                : trips_of<u32>(first, bound_.constant.value, step, test_);
}

u64 CountedLoop::ptx_count(u32 trips) const {
  return u64{trips} * block_->ptx_count + u64{trips - 1} * block_->code.back().ptx_count_if_active;
}

Instruction CountedLoop::count_trips(Register result) const {
  const Instruction& branch = block_->code.back();
  Instruction trips(trips_form(width_), branch.origin);
  trips.results = {result};
  trips.sources = {{counter_},
                   bound_,
                   Value::literal(first_offset_, width_),
                   Value::literal(steps_.at(counter_), width_),
                   Value::literal(block_->ptx_count + branch.ptx_count_if_active)};
  trips.mode = test_;
  trips.immediate = branch.ptx_count_if_active;
  return trips;
}

// If the result follows one counter at a fixed rate, its base is computed once, in `bases`.
std::optional<CountedLoop::Linear> CountedLoop::derived(const Instruction& instruction,
                                                        const Linears& values, Function& function,
                                                        std::vector<Instruction>& bases) const {
  if (const std::optional<Linear> linear = shifted(instruction, values)) return linear;
  const auto varies = [this](const Value& value) { return !is_invariant(value); };
  if (instruction.is_guarded() || std::ranges::count_if(instruction.sources, varies) != 1)
    return std::nullopt;
  const u32 operand =
      std::ranges::find_if(instruction.sources, varies) - instruction.sources.begin();
  const auto known = values.find(instruction.sources[operand].reg);
  const std::optional<u64> rate = slope(instruction, operand);
  if (known == values.end() || !rate) return std::nullopt;
  Instruction& base = bases.emplace_back(instruction);
  base.sources[operand] = {known->second.base};
  base.results = {function.add_register(function.registers[instruction.results[0]])};
  return Linear{base.results[0], known->second.offset * *rate, known->second.stride * *rate};
}

std::vector<Instruction> CountedLoop::repeat(u32 trips, Function& function, Forms& forms) const {
  const std::span body(block_->code.begin(), block_->code.end() - 1);
  Linears values;
  for (const auto& [reg, step] : steps_) {
    if (step != 0) values[reg] = {reg, 0, step};
  }
  std::vector<Instruction> code;
  std::vector<std::optional<Linear>> linears;
  for (const Instruction& instruction : body) {
    const std::optional<Linear> linear = derived(instruction, values, function, code);
    for (const Register reg : instruction.results) values.erase(reg);
    if (linear) values[instruction.results[0]] = *linear;
    linears.push_back(linear);
  }

  // The counters keep their first values; what the body writes to them goes elsewhere.
  std::unordered_map<Register, Register> stand_ins;
  std::map<Register, const Instruction*> advances;
  for (u32 trip = 0; trip < trips; ++trip) {
    for (u32 i = 0; i < body.size(); ++i) {
      Instruction copy = body[i];
      for (Value& source : copy.sources) {
        if (stand_ins.contains(source.reg)) source.reg = stand_ins[source.reg];
      }
      if (const std::optional<Linear>& linear = linears[i])
        copy = sum(copy.results[0], linear->base, linear->offset + trip * linear->stride, copy,
                   function, forms);
      for (Register& result : copy.results) {
        if (steps_.at(result) == 0) continue;
        advances[result] = &body[i];
        Register& stand_in = stand_ins[result];
        result = stand_in = function.add_register(function.registers[result]);
      }
      code.push_back(std::move(copy));
    }
  }
  for (const auto& [reg, advance] : advances)
    code.push_back(sum(reg, reg, trips * steps_.at(reg), *advance, function, forms));
  return code;
}

}  // namespace warpsim::lower
