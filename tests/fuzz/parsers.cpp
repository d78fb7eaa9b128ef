#include "fuzz/parsers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "config/gpgpusim/translate.h"
#include "config/reader.h"
#include "lower/translate.h"
#include "ptx/image.h"
#include "report/report.h"
#include "sweep/records.h"

namespace warpsim::test {
namespace {

std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw std::runtime_error("cannot keep the input in a file");
  return fmt::format("/proc/self/fd/{}", file);
}

// The grammar takes any operands, so lowering is where an instruction is checked.
void read_ptx(std::string_view bytes) {
  static const config::Config config = config::read_gpu("h100");
  const ptx::Module module = ptx::parse(std::string(bytes), "input");
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.has_body) continue;
    const lower::Request request{module, function, config,
                                 [](const ptx::Variable&) { return kGiB; }};
    // A fuzzer has an instrumented copy of the first, and the library's own second.
    lower::translate(request);
    lower::lower(request);
  }
}

void read_binary(std::string_view bytes) {
  for (const ptx::Source& source : ptx::sources_in(bytes, 90)) {
    if (!source.cubin.empty()) ptx::resources_in_cubin(source.cubin);
  }
}

void read_config(std::string_view bytes) {
  const std::string printed = config::read_gpu(as_file(bytes), {}, config::Notice::kOmit).to_file();
  try {
    if (config::read_gpu(as_file(printed)).to_file() == printed) return;
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
  throw std::logic_error("a printed config gives another GPU");
}

void read_gpgpusim(std::string_view bytes) {
  config::Config config;
  config::gpgpusim::translate("input", std::string(bytes), config);
  config.check("input");
}

void read_statistics(std::string_view bytes) {
  const std::string file = as_file(bytes);
  const std::string problem = sweep::Records::read(file).problem;
  report::Report::of({file});
  if (!problem.empty()) throw Error(Status::kBadSetting, problem);
}

}  // namespace

bool feed(std::string_view parser, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(std::string_view)> parsers{
      {"ptx", read_ptx},
      {"binary", read_binary},
      {"config", read_config},
      {"gpgpusim", read_gpgpusim},
      {"statistics", read_statistics}};
  try {
    parsers.at(parser)(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace warpsim::test

// libFuzzer's entry; scripts/fuzz.sh sets the variable.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string_view parser = std::getenv("FUZZED_PARSER");
  warpsim::test::feed(parser, {data, size});
  return 0;
}
