#include "lower/traits.h"

namespace warpsim::lower {
namespace {

class Census {
 public:
  void add(const Function& function) {
    makers_.assign(function.registers.size(), nullptr);
    for (const Block& block : function.blocks) {
      for (const Instruction& instruction : block.code) {
        add(instruction);
        for (const Register result : instruction.results) makers_[result] = &instruction;
      }
    }
  }

  [[nodiscard]] std::vector<std::string_view> traits() const {
    std::vector<std::string_view> found;
    if (widens_ && narrows_ && !stores_doubles_) found.push_back(exec::kFloatsAsDoubles);
    if (2 * (half_products_ + float_products_) > multiplies_)
      found.push_back(half_products_ > float_products_ ? exec::kHalfProducts
                                                       : exec::kFloatProducts);
    return found;
  }

 private:
  void add(const Instruction& instruction) {
    const std::string& name = instruction.name();
    if (instruction.is<"cvt.">()) {
      widens_ |= ends_with<".f64.f32">(name);
      narrows_ |= ends_with<".f32.f64">(name);
    } else if (instruction.is<"st.", "atom.", "red.">()) {
      stores_doubles_ |= ends_with<".f64">(name) && instruction.form->space != Space::kLocal &&
                         instruction.form->space != Space::kShared;
    } else if (instruction.is<"fma.", "mul.">() &&
               (instruction.issues(Unit::kFp32) || instruction.issues(Unit::kFp16))) {
      ++multiplies_;
      bool has_halves = instruction.issues(Unit::kFp16);
      if (instruction.sources[0] != instruction.sources[1] &&
          is_loaded(instruction.sources[0], has_halves) &&
          is_loaded(instruction.sources[1], has_halves))
        ++(has_halves ? half_products_ : float_products_);
    }
  }

  // Whether it comes from memory, with no arithmetic on the way.
  bool is_loaded(Value value, bool& has_halves) const {
    constexpr int kMostSteps = 4;
    for (int step = 0; step < kMostSteps && value.is_register(); ++step) {
      const Instruction* const maker = makers_[value.reg];
      if (maker == nullptr || maker->sources.empty()) return false;
      if (maker->is<"ld.">()) {
        has_halves |= contains<".u16", ".b16">(maker->name());
        const Space space = maker->form->space;
        return space == Space::kGlobal || space == Space::kShared || space == Space::kGeneric;
      }
      const bool computes =
          !maker->is<"cvt.">() && (maker->issues(Unit::kFp32) || maker->issues(Unit::kFp16));
      if (computes) return false;
      has_halves |= contains<"f16">(maker->name());
      const auto source = std::ranges::find_if(maker->sources, &Value::is_register);
      value = source != maker->sources.end() ? *source : Value{};
    }
    return false;
  }

  std::vector<const Instruction*> makers_;  // by register: the last to write it
  bool widens_ = false;
  bool narrows_ = false;
  bool stores_doubles_ = false;
  u32 multiplies_ = 0;
  u32 half_products_ = 0;
  u32 float_products_ = 0;
};

}  // namespace

std::vector<std::string_view> traits_of(const Program& program) {
  Census census;
  for (const Function& function : program.functions) census.add(function);
  return census.traits();
}

}  // namespace warpsim::lower
