// Every row of the table of forms must have a case: in a program that a real GPU has run, or in the
// one that checks itself against the manual.
#include <set>

#include "base/system.h"
#include "base/text.h"
#include "isa/table.h"
#include "ptx/image.h"
#include "ptx/syntax.h"
#include "ptx/vocabulary.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

class Coverage {
 public:
  void read_program(const std::string& name) {
    const std::string file = read_file(PROGRAM_FOLDER "/" + name);
    for (const ptx::Source& source : ptx::sources_in(file, 90)) {
      if (source.text.empty()) continue;
      const ptx::Module module = ptx::parse(source.text, name);
      for (const ptx::Function& function : module.functions) {
        for (const ptx::Instruction& instruction : function.code) read(instruction);
      }
    }
  }

  [[nodiscard]] std::vector<std::string> rows_without_a_case() const {
    std::vector<std::string> patterns;
    const auto& rows = isa::Table::instance().rows();
    for (u32 row = 0; row < rows.size(); ++row) {
      if (!covered_.contains(row) && can_be_recorded(rows[row]))
        patterns.push_back(rows[row].pattern);
    }
    return patterns;
  }

 private:
  // The others are made by lowering, or are for a newer GPU than the one that records.
  static bool can_be_recorded(const isa::Table::Row& row) {
    const std::string name = row.pattern.substr(0, row.pattern.find_first_of(".{("));
    const bool is_exchange = row.pattern.find(".exch") != std::string::npos ||
                             row.pattern.find(".cas") != std::string::npos;
    return (ptx::is_opcode(name) || ptx::is_special_register(name)) &&
           !(name == "red" && is_exchange) && row.least_architecture <= 90;
  }

  void read(const ptx::Instruction& instruction) {
    cover(instruction.opcode, instruction.operands);
    for (const ptx::Operand& operand : instruction.operands) read(operand);
  }

  void read(const ptx::Operand& operand) {
    if (operand.symbol.kind == ptx::Symbol::Kind::kSpecialRegister)
      cover(std::string(operand.name), {});
    for (const ptx::Operand& item : operand.items) read(item);
  }

  void cover(const std::string& name, const std::vector<ptx::Operand>& operands) {
    std::vector<std::size_t> vectors;
    for (const ptx::Operand& operand : operands) {
      const bool is_vector = operand.kind == ptx::Operand::Kind::kVector;
      vectors.push_back(is_vector ? operand.items.size() : 1);
    }
    if (!seen_.emplace(name, vectors).second) return;
    const std::vector<isa::Match> matches = isa::Table::instance().find(name);
    // Rows of one spelling differ in the lengths of their vectors.
    const auto fits = [&](const isa::Match& match) {
      std::vector<std::size_t> wanted;
      for (const isa::Slot& slot : match.semantics.slots) {
        if (slot.role != isa::Slot::Role::kSecondResult) wanted.push_back(slot.count);
      }
      wanted.resize(vectors.size());
      return wanted == vectors;
    };
    const bool can_tell = std::ranges::any_of(matches, fits);
    for (const isa::Match& match : matches) {
      if (!can_tell || fits(match)) covered_.insert(match.row);
    }
  }

  std::set<std::pair<std::string, std::vector<std::size_t>>> seen_;
  std::set<u32> covered_;
};

TEST(Coverage, EveryRowOfTheTableHasACase) {
  Coverage coverage;
  coverage.read_program("by_the_manual");
  for (const auto& file :
       std::filesystem::directory_iterator(SOURCE_FOLDER "/tests/programs/ptx")) {
    const std::string name = file.path().stem();
    if (std::filesystem::exists(SOURCE_FOLDER "/tests/expected/" + name + ".txt"))
      coverage.read_program(name);
  }
  EXPECT_EQ(joined(coverage.rows_without_a_case(), "\n"), "");
}

}  // namespace
}  // namespace warpsim::test
