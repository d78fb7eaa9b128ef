// No edit of a GPGPU-Sim config file goes unheard: it changes a key, is refused, or is named.
#include <fmt/format.h>

#include "base/text.h"
#include "config/file.h"
#include "config/gpgpusim/options.h"
#include "config/gpgpusim/translate.h"
#include "config/gpgpusim/vocabulary.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

namespace gpgpusim = config::gpgpusim;
using Lines = std::vector<std::string>;
using testing::StartsWith;

const std::string kCache = "N:4:128:4,L:R:f:N:L,S:2:32,4:3,32";
const std::string kStockLine = "f: not every stock value is honoured; see from-gpgpusim.md";

// It has each kind of compound value. Most are a V100's, so that a test's edit is the only one.
const std::string kUnedited = R"(-gpgpu_n_clusters 6
-gpgpu_clock_domains 1132:1132:500:1500
-gpgpu_shader_core_pipeline 1536:32
-gpgpu_num_sched_per_core 4
-gpgpu_num_sp_units 4
-gpgpu_num_sfu_units 4
-gpgpu_num_dp_units 4
-gpgpu_num_int_units 4
-gpgpu_pipeline_widths 4,4,4,4,4,4,4,4,4,4,8,4,4
-ptx_opcode_latency_int 6,13,7,8,145,21
-ptx_opcode_latency_fp 4,13,4,9,39
-ptx_opcode_latency_dp 8,19,8,11,330
-ptx_opcode_initiation_int 2,2,2,2,8,4
-ptx_opcode_initiation_fp 2,2,2,2,4
-ptx_opcode_initiation_dp 4,4,4,4,130
-gpgpu_shmem_size 98304
-gpgpu_adaptive_cache_config 1
-gpgpu_shmem_option 0,8,16,32,64,96
-gpgpu_unified_l1d_size 128
-gpgpu_cache:dl1 S:4:128:64,F:T:m:L:L,A:300:8,16:0,32
-gpgpu_cache:dl2 S:16:128:8,L:B:m:L:P,A:100:4,32:0,32
-gpgpu_cache:il1 N:64:128:16,L:R:f:N:L,S:2:48,4
-gpgpu_perfect_inst_const_cache 1
-gpgpu_dram_partition_queues 64:64:64:64
-gpgpu_dram_buswidth 16
-gpgpu_dram_burst_length 2
-gpgpu_dram_timing_opt nbk=8:CCD=1:RRD=5:RCD=11:RAS=28:RP=12:RC=40:CL=12:WL=2:CDLR=3:WR=10:nbkgrp=4:CCDL=2:RTPL=3
-gpgpu_mem_addr_mapping dramid@9;00000000.00000000.00000000.00000000.0000RRRR.RRRRRRRR.RBBBCCCB.CCCSSSSS
)";

struct Result {
  std::map<std::string_view, std::string> keys;
  Lines notices;
  std::string error;
};

Result translated(const std::string& text) {
  Result result;
  try {
    config::Config config;
    result.notices = gpgpusim::translate("f", text, config);
    config.check("f");
    for (const auto& [name, entry] : config.entries())
      result.keys.emplace(name, config::to_text(entry.value));
  } catch (const Error& error) {
    result.error = error.what();
  }
  return result;
}

// A file as `-name value` on each line, which shares no code with the reader's splitting.
Lines lines_of(const std::string& text) {
  Lines lines;
  for (std::string line : split(text, '\n')) {
    line = line.substr(0, line.find('#'));
    std::erase(line, '"');
    std::ranges::replace(line, '\t', ' ');
    const Lines words = split(line, ' ');
    if (words.size() == 2) lines.push_back(words[0] + ' ' + words[1]);
    if (words.size() == 1) lines.back() += words[0];
  }
  return lines;
}

Lines others_than(const std::string& token) {
  Lines others;
  if (const std::optional<double> number = parse_number<double>(token)) {
    for (const double other : {0.0, *number + 1, 3 * *number, 100 * *number + 7})
      others.push_back(fmt::format("{:.0f}", other));
  } else if (token.size() == 1) {
    for (const char letter : std::string_view("ABCEFHLMNPRSTWX")) others.emplace_back(1, letter);
  } else {
    others = {"gto", "rrr", "old", "two_level_active:6:0:1"};
  }
  std::erase(others, token);
  if (token == "m" || token == "f") std::erase(others, token == "m" ? "M" : "F");
  return others;
}

// Every way of changing one field of the line's value.
Lines edits_of(const std::string& line) {
  Lines edits;
  const std::size_t bits = line.find(';');
  const std::size_t fields_end = std::min(bits, line.size());
  for (std::size_t start = line.find(' ') + 1, end = 0; start < fields_end; start = end + 1) {
    end = std::min(line.find_first_of(",:=@", start), fields_end);
    if (line[end] == '=' || line[end] == '@') continue;
    for (const std::string& other : others_than(line.substr(start, end - start)))
      edits.push_back(line.substr(0, start) + other + line.substr(end));
  }
  for (std::size_t i = fields_end + 1; i < line.size(); ++i) {
    if (line[i] != '.') edits.emplace_back(line)[i] = line[i] == 'B' ? 'R' : 'B';
  }
  return edits;
}

// `line` is the edited one, and `number` counts from 1.
bool is_heard(const Result& before, const Result& after, const std::string& line,
              std::size_t number) {
  if (!after.error.empty()) return after.error.starts_with("f:");
  const std::string start = fmt::format("f:{}: {} ", number, line.substr(0, line.find(' ')));
  Lines added = after.notices;
  std::erase_if(added, [&](const std::string& notice) {
    return notice == kStockLine || std::ranges::count(before.notices, notice) != 0;
  });
  EXPECT_THAT(added, testing::AnyOf(testing::IsEmpty(), ElementsAre(StartsWith(start)))) << line;
  return after.keys != before.keys || !added.empty();
}

void check_every_field(const Lines& lines) {
  const Result before = translated(joined(lines, "\n"));
  ASSERT_EQ(before.error, "");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Lines edits = edits_of(lines[i]);
    EXPECT_FALSE(edits.empty()) << lines[i];
    for (const std::string& edit : edits) {
      Lines edited = lines;
      edited[i] = edit;
      EXPECT_TRUE(is_heard(before, translated(joined(edited, "\n")), edit, i + 1)) << edit;
    }
  }
}

void check_every_other_option(const Lines& lines) {
  const std::string text = joined(lines, "\n") + '\n';
  const Result before = translated(text);
  const gpgpusim::Options options("f", text);
  for (const auto& [spelling, term] : gpgpusim::vocabulary()) {
    if (options.stated().contains(term.name) || term.name == "-config") continue;
    const auto hears = [&](const std::string& value) {
      const std::string line = term.name + ' ' + value;
      return is_heard(before, translated(text + line), line, lines.size() + 1);
    };
    if (term.kind == gpgpusim::Kind::kSwitch) {
      EXPECT_TRUE(hears("0") || hears("1")) << term.name;
    } else if (term.kind == gpgpusim::Kind::kText &&
               term.name.find("cache:") != std::string::npos) {
      EXPECT_THAT(translated(fmt::format("{}{} {}", text, term.name, kCache)).notices,
                  testing::Contains(HasSubstr(term.name + " RESULT_FIFO = 3: no effect; ")));
    } else {
      EXPECT_TRUE(hears("6")) << term.name;
    }
  }
}

TEST(GpgpusimEdits, EachEditOfAFieldIsHeard) { check_every_field(lines_of(kUnedited)); }

TEST(GpgpusimEdits, EachAddedOptionIsHeard) { check_every_other_option(lines_of(kUnedited)); }

TEST(GpgpusimEdits, AStockFileGivesOneLineAndEachEditOfItIsHeard) {
  const char* folder = std::getenv("GPGPUSIM_TESTED_CONFIGS");
  if (folder == nullptr)
    GTEST_SKIP() << "GPGPUSIM_TESTED_CONFIGS does not name a folder of GPGPU-Sim's configs";
  int count = 0;
  for (const std::filesystem::path& gpu : std::filesystem::directory_iterator(folder)) {
    if (!exists(gpu / "gpgpusim.config")) continue;
    ++count;
    SCOPED_TRACE(gpu);
    const std::string text = config::read_text(gpu / "gpgpusim.config");
    const Result stock = translated(text);
    EXPECT_THAT(stock.notices, ElementsAre(kStockLine));
    const Lines lines = lines_of(text);
    EXPECT_EQ(translated(joined(lines, "\n")).keys, stock.keys);
    check_every_field(lines);
    check_every_other_option(lines);

    Lines fewer = lines;
    std::erase(fewer, "-gpgpu_flush_l1_cache 1");
    EXPECT_THAT(
        translated(joined(fewer, "\n")).notices,
        ElementsAre(kStockLine, StartsWith("f: -gpgpu_flush_l1_cache is left out, so it is 0: ")));
  }
  EXPECT_GT(count, 0);
}

TEST(GpgpusimEdits, ALineNamesTheFieldItsValueAndWhatHappensInstead) {
  EXPECT_THAT(translated("").notices, ElementsAre(HasSubstr("it sets no option")));
  EXPECT_THAT(translated("-gpgpu_n_clusters 4").notices, testing::IsEmpty());
  EXPECT_THAT(translated(kUnedited).notices, ElementsAre(kStockLine));
  const std::pair<std::string, std::string> cases[] = {
      {"-gpgpu_cache:dl1 S:8:128:64,F:T:m:L:L,A:300:8,16:0,32",
       "-gpgpu_cache:dl1 SETS = 8: no effect; -gpgpu_unified_l1d_size gives L1's size"},
      {"-gpgpu_cache:dl2 S:16:128:8,L:B:m:W:P,A:100:4,32:0,32",
       "-gpgpu_cache:dl2 WRITE_ALLOC = W: F is used in its place"},
      {"-gpgpu_cache:dl2 S:16:128:256,L:B:m:L:P,A:100:4,32:0,32",
       "-gpgpu_cache:dl2 WAYS = 256: l2.ways cannot be 256, and is 128"},
      {"-gpgpu_unified_l1d_size 97",
       "-gpgpu_unified_l1d_size = 97: l1.ways cannot be 64, and is 8"},
      {"-ptx_opcode_latency_fp 20,13,4,9,39",
       "-ptx_opcode_latency_fp ADD = 20: no effect; MAD is used in its place"},
      // The 8 is stock too, but for another GPU.
      {"-gpgpu_dram_timing_opt 8:1:5:11:28:12:40:12:8:3:10:4:2:3",
       "-gpgpu_dram_timing_opt WL = 8: no effect; a row can close as soon as its last burst has "
       "ended"},
      {"-gpgpu_dram_timing_opt 8:1:5:11:20:12:40:12:2:3:10:4:2:3",
       "-gpgpu_dram_timing_opt RAS = 20: no effect; with the other options, it comes to the same "
       "as 28"},
      {"-gpgpu_shmem_num_banks 64",
       "-gpgpu_shmem_num_banks = 64: shared.banks cannot be 64, and is 32"},
      {"-gpgpu_scheduler old", "-gpgpu_scheduler = old: gto is used in its place"}};
  for (const auto& [edit, notice] : cases)
    EXPECT_THAT(translated(kUnedited + edit).notices, ElementsAre(kStockLine, "f:29: " + notice));
}

}  // namespace
}  // namespace warpsim::test
