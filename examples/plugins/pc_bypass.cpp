// PC-based cache bypassing, after Tian, Puthoor, Greathouse, Beckmann and Jiménez, GPGPU 2015.
//
// Some loads stream through data that is never used again, and push out what others reuse. The
// lines that one load brings tend to share their fate, so a small table can learn for each PC
// whether its lines die unused. The loads of such a PC then go past the cache.
//
// The same policy serves L1 and L2:
//
//     warpsim run --plugin pc_bypass.so --set l1.bypass=by_pc -- ./cases streaming
#include <warpsim/plugin.h>

#include <unordered_map>

namespace {

using namespace warpsim;
using namespace warpsim::timing;

const config::Option<u32> kEntries{
    "pc_bypass.entries", "128", {1, 65536}, "Counters in each cache's table of PCs"};
const config::Option<u32> kCeiling{
    "pc_bypass.ceiling", "15", {1, 255}, "The value at which a counter saturates"};
const config::Option<u32> kThreshold{
    "pc_bypass.threshold", "8", {1, 255}, "The value from which a PC's misses go past the cache"};
const config::Option<u32> kSampling{
    "pc_bypass.sampling", "32", {2, 65536}, "One in so many of those misses is cached anyway"};

const config::Constraint kCanBeReached{[](const config::Config& config) {
  config.require(config[kThreshold] <= config[kCeiling], {&kThreshold, &kCeiling},
                 "a counter must be able to reach the threshold");
}};

const Counter kDeadLines{"pc_bypass.dead_lines", "lines", "Evicted without a second use"};
const Counter kSamples{"pc_bypass.samples", "lines", "Cached in order to check a prediction"};

class ByPc : public CacheBypass {
 public:
  explicit ByPc(const Setup& setup)
      : cache_(setup.cache),
        ceiling_(setup.config[kCeiling]),
        threshold_(setup.config[kThreshold]),
        sampling_(setup.config[kSampling]),
        table_(setup.config[kEntries]) {
    cache_.cache_accessed.listen([this](const CacheAccess& access) { note_access(access); });
    cache_.cache_evicted.listen([this](const Eviction& eviction) { note_eviction(eviction); });
    // PCs count from the start of each kernel, so what one kernel taught is no use to the next.
    cache_.cache_emptied.listen([this](u32) {
      lines_.clear();
      std::ranges::fill(table_, Prediction{});
    });
  }

  bool bypasses(const Request& request) override {
    Prediction& prediction = prediction_for(request.pc);
    if (prediction.deadness < threshold_) return false;
    // A line that never enters the cache can never prove the prediction wrong.
    if (++prediction.bypassed % sampling_ != 0) return true;
    cache_.count(kSamples, request.grid);
    return false;
  }

 private:
  struct Prediction {
    u32 deadness = 0;  // a saturating counter
    u32 bypassed = 0;
  };

  struct Line {
    u32 pc;  // of the load that brought it
    bool is_reused = false;
  };

  Prediction& prediction_for(u32 pc) { return table_[pc % table_.size()]; }

  void note_access(const CacheAccess& access) {
    const Request& request = access.request;
    if (request.kind != RequestKind::kRead || access.outcome == CacheOutcome::kBypass) return;
    if (access.outcome == CacheOutcome::kLineMiss) {
      lines_[request.access.line] = {request.pc};
      return;
    }
    // A line that a store or a prefetch brought is not in the map.
    const auto found = lines_.find(request.access.line);
    if (found == lines_.end()) return;
    found->second.is_reused = true;
    u32& deadness = prediction_for(found->second.pc).deadness;
    if (deadness != 0) --deadness;
  }

  void note_eviction(const Eviction& eviction) {
    const auto line = lines_.extract(eviction.line);
    if (!line || line.mapped().is_reused) return;
    cache_.count(kDeadLines, eviction.cause.grid);
    u32& deadness = prediction_for(line.mapped().pc).deadness;
    deadness = std::min(deadness + 1, ceiling_);
  }

  CacheSite& cache_;
  const u32 ceiling_;
  const u32 threshold_;
  const u32 sampling_;

  std::vector<Prediction> table_;
  std::unordered_map<u32, Line> lines_;  // what hardware would keep beside each tag
};

const config::Policy<CacheBypass> kPolicy{"by_pc", std::type_identity<ByPc>()};

}  // namespace
