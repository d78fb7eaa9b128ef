// A stride prefetcher that trains for each warp, after Lee, Lakshminarayana, Kim and Vuduc, MICRO
// 2010.
//
// A load in a loop often moves by the same distance in each turn. The warps of an SM take turns
// unpredictably, so the addresses of one PC look random unless they are kept apart by warp. Once a
// warp's load has repeated its stride, the lines of its next turns are fetched into L1.
//
// It listens to the coalescer and steers L1:
//
//     warpsim run --plugin stride_prefetcher.so --set l1.prefetcher=stride -- ./cases strided
#include <warpsim/plugin.h>

namespace {

using namespace warpsim;
using namespace warpsim::timing;

const config::Option<u32> kEntries{
    "stride.entries", "8", {1, 1024}, "Loads that are followed for each warp"};
const config::Option<u32> kConfidence{
    "stride.confidence", "2", {1, 16}, "How often a stride must be seen before it is trusted"};
const config::Option<u32> kDistance{
    "stride.distance", "4", {1, 256}, "How many strides ahead the first prefetch is"};
const config::Option<u32> kDegree{
    "stride.degree", "1", {1, 16}, "How many strides are prefetched at a time"};

const Counter kPredicted{"stride.predicted_loads", "warp instructions",
                         "Loads that went where their trusted stride said"};
const Counter kBroken{"stride.broken_strides", "warp instructions",
                      "Loads that left a trusted stride"};

class StridePrefetcher : public Prefetcher {
 public:
  explicit StridePrefetcher(const Setup& setup)
      : sm_(setup.sm),
        entries_(setup.config[kEntries]),
        confidence_(setup.config[kConfidence]),
        distance_(setup.config[kDistance]),
        degree_(setup.config[kDegree]),
        tables_(sm_.warp_slots) {
    // Once prefetching works, the loads hit, and it must still run ahead of them.
    sees_hits = true;
    sm_.warp_started.listen([this](const WarpEvent& event) { tables_[event.warp.id].clear(); });
    sm_.coalesced.listen([this](const MemoryEvent& event) { train(event); });
  }

  // L1 calls this for each line of a load, after the coalescer has told of the whole load.
  void on_demand(const exec::LineAccess& access, std::vector<exec::LineAccess>& wanted) override {
    const Stream* stream = find(sm_.request->warp, sm_.request->pc);
    if (stream == nullptr || stream->seen < confidence_) return;
    for (u32 ahead = distance_; ahead < distance_ + degree_; ++ahead)
      wanted.push_back({static_cast<u32>(access.line + stream->stride * ahead), access.sectors});
  }

 private:
  // One load of one warp. Addresses and strides are in lines.
  struct Stream {
    u32 pc;
    s64 last;
    s64 stride = 0;
    u32 seen = 0;  // how often in a row it has moved by `stride`
    Cycle used{};
  };

  Stream* find(u32 warp, u32 pc) {
    const auto found = std::ranges::find(tables_[warp], pc, &Stream::pc);
    return found == tables_[warp].end() ? nullptr : &*found;
  }

  // A full table gives up its least recently used entry.
  void add(u32 warp, const Stream& stream) {
    std::vector<Stream>& table = tables_[warp];
    if (table.size() < entries_) return table.push_back(stream);
    *std::ranges::min_element(table, {}, &Stream::used) = stream;
  }

  // The first line stands for the whole instruction. Strides are regular in virtual addresses, even
  // where the pages behind them are not in order.
  void train(const MemoryEvent& event) {
    const std::optional<WarpInfo> warp = sm_.warp(event.warp);
    if (!warp || !warp->is_global_load) return;
    const auto line = static_cast<s64>(event.lines[0].virtual_address() / exec::kLineBytes);
    Stream* stream = find(event.warp, event.pc);
    if (stream == nullptr)
      return add(event.warp, {.pc = event.pc, .last = line, .used = event.cycle});

    stream->used = event.cycle;
    const s64 stride = line - std::exchange(stream->last, line);
    if (stride == 0) return;
    const bool has_repeated = stride == stream->stride;
    if (stream->seen >= confidence_) sm_.count(has_repeated ? kPredicted : kBroken, event.grid);
    stream->seen = has_repeated ? stream->seen + 1 : 1;
    stream->stride = stride;
  }

  SmSite& sm_;
  const u32 entries_;
  const u32 confidence_;
  const u32 distance_;
  const u32 degree_;

  std::vector<std::vector<Stream>> tables_;  // by warp
};

const config::Policy<Prefetcher> kPolicy{"stride", std::type_identity<StridePrefetcher>()};

}  // namespace
