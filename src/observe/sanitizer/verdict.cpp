#include "observe/sanitizer/verdict.h"

#include "base/log.h"
#include "base/output_file.h"
#include "base/text.h"
#include "report/summary.h"

namespace warpsim::observe {

std::string Site::text() const {
  return fmt::format("thread {}, at {}", text_of(block->grid().launch.block.point(thread)),
                     block->grid().kernel().place(op));
}

void Verdict::add(std::string_view kind, const Site& site,
                  const std::function<std::string()>& describe) {
  const exec::Kernel& kernel = site.block->grid().kernel();
  const exec::MicroOpInfo& info = kernel.infos[site.op];
  const bool has_source = info.source_line != 0;
  const std::tuple<std::string_view, std::string_view, std::string_view, u32> place{
      kind, kernel.symbol, has_source ? kernel.source_files[info.source_file] : std::string_view(),
      has_source ? info.source_line : info.ptx_line};
  if (places_.contains(place)) return;
  places_.emplace(place);
  announce(kind, site.thread,
           fmt::format("kernel {}, block {}, {}\n  {}", report::short_name(kernel.symbol),
                       text_of(site.block->id()), site.text(), describe()));
}

void Verdict::announce(std::string_view kind, u32 thread, std::string_view text) {
  log::error(fmt::format("{}: {}", kind, text));
  add_silently();
  audience_.on_finding(kind, thread);
}

void Verdict::add_silently() {
  ++count_;
  mark_run_failed();
}

bool Verdict::conclude(std::string_view sanitizer) const {
  if (count_ != 0) {
    log::error(
        fmt::format("--sanitize {} made {} finding{}", sanitizer, count_, count_ == 1 ? "" : "s"));
  }
  return count_ == 0;
}

}  // namespace warpsim::observe
