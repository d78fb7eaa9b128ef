// `warpsim report` and `warpsim counters`: a page from statistics, and what the counters mean.
#include "report/report.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/counter.h"
#include "base/error.h"
#include "base/log.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "report/line_counts.h"

namespace warpsim::cli {
namespace {

void add_options(po::options_description& options) {
  options.add_options()("output,o", po::value<std::string>()->value_name("FILE"),
                        "The page; by default report.html");
}

void write_report(const Arguments& arguments) {
  const std::string path = arguments.options.count("output") != 0
                               ? arguments.options["output"].as<std::string>()
                               : "report.html";
  const PageFile page(path, arguments.operands);
  const report::Report report = report::Report::of(arguments.operands);
  for (const std::string& warning : report.warnings) log::warning_once(warning);
  page.write(report.html);
  fmt::print("{}", report.findings);
}

constexpr const char* kOfKernels = R"(# Counters

This page is made from the counters' declarations: `bin/warpsim counters >docs/counters.md`.
A sector is 32 bytes. `warp_cycles` equals the issued instructions plus all stalls.

## For each launch

These are the `counters` of the [statistics](statistics.md). The last column is Nsight Compute's nearest
metric; its definition may differ in detail.

| Counter | Unit | Meaning | Nsight Compute |
| --- | --- | --- | --- |
)";

constexpr const char* kOfLines = R"(
## For each line

These are in the statistics' `lines`. A line also has each `stall.*`: what warps waited before they issued
its instructions.

| Counter | Unit | Meaning |
| --- | --- | --- |
)";

void list_counters(const Arguments& /*arguments*/) {
  std::map<std::string_view, const Counter*> counters;
  for (const Counter* counter : enrolled<Counter>()) counters[counter->name] = counter;
  fmt::print("{}", kOfKernels);
  for (const auto& [name, counter] : counters) {
    fmt::print("| `{}` | {} | {} | {} |\n", name, counter->unit, counter->help,
               counter->nsight.empty() ? "" : fmt::format("`{}`", counter->nsight));
  }
  fmt::print("{}", kOfLines);
  for (const report::LineCounter& counter : report::line_counters())
    fmt::print("| `{}` | {} | {} |\n", counter.name, counter.unit, counter.help);
}

const Command kReport{{.name = "report",
                       .usage = "STATS... [-o FILE.html]",
                       .job = "Explains statistics in one page; several inputs are compared",
                       .operands = 1,
                       .add_options = add_options,
                       .run = write_report,
                       .examples = "warpsim run --stats before.jsonl -- ./app\n"
                                   "warpsim report before.jsonl -o report.html\n"
                                   "# What did a change do?\n"
                                   "warpsim report before.jsonl after.jsonl -o report.html",
                       .takes_more_operands = true}};
const Command kCounters{{"counters", "", "Prints what each counter means, in Markdown", 0, false,
                         nullptr, list_counters, "warpsim counters | grep stall"}};

}  // namespace
}  // namespace warpsim::cli
