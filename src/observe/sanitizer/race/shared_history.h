// The accesses to a block's shared memory since all its warps last met. Most lines are only read
// until they meet again, or only updated by atomics. Such accesses cannot race, so they are set
// aside, and are recorded only if another kind comes.
#pragma once

#include <vector>

#include "base/append_list.h"
#include "exec/sync/cluster.h"
#include "observe/sanitizer/race/background.h"
#include "observe/sanitizer/race/touch.h"

namespace warpsim::observe::race {

// The first line of shared memory and the last.
struct Span {
  static Span of(u64 lowest, u64 highest) {
    return {static_cast<u32>(lowest & exec::kOffsetMask) / kLineBytes,
            static_cast<u32>(highest & exec::kOffsetMask) / kLineBytes};
  }

  u32 first;
  u32 last;
};

class LineSet {
 public:
  void resize(u32 bytes) { words_.resize(divide_up(bytes, 64 * kLineBytes)); }
  void clear() {
    if (!std::exchange(is_empty_, true)) std::ranges::fill(words_, 0);
  }
  void add(Span span) {
    is_empty_ = false;
    for_each_word(span, [&](u32 word, u64 bits) { words_[word] |= bits; });
  }
  void add(u32 line) {
    is_empty_ = false;
    words_[line / 64] |= u64{1} << line % 64;
  }
  // Calls `visit` for each, which may add it again.
  template <class Visit>
  void take_all(Visit visit) {
    is_empty_ = true;
    for (u32 word = 0; word < words_.size(); ++word) {
      for (const u32 bit : exec::SetBits(std::exchange(words_[word], 0))) visit(word * 64 + bit);
    }
  }

  [[nodiscard]] bool is_empty() const { return is_empty_; }
  [[nodiscard]] bool has_any(Span span) const {
    u64 found = 0;
    if (!is_empty_) for_each_word(span, [&](u32 word, u64 bits) { found |= words_[word] & bits; });
    return found != 0;
  }

 private:
  template <class Visit>
  static void for_each_word(Span span, Visit visit) {
    u64 bits = ~u64{0} << span.first % 64;
    for (u32 word = span.first / 64; word < span.last / 64; ++word)
      visit(word, std::exchange(bits, ~u64{0}));
    visit(span.last / 64, bits & ~u64{0} >> (63 - span.last % 64));
  }

  std::vector<u64> words_;
  bool is_empty_ = true;
};

// A plain read or an atomic.
struct Deferred {
  [[nodiscard]] u32 offset_of(u32 lane) const {
    return (bases[lane] + displacement) & exec::kOffsetMask;
  }

  std::array<u32, exec::kWarpSize> bases;
  u32 displacement;
  u32 op;
  u32 time;
  LaneMask lanes;
  u8 warp;
  u8 size;
  bool is_update;
};

// All blocks draw on one of these, which bounds the memory of what is set aside.
struct DeferredPool {
  static constexpr std::size_t kMost = 1 << 18;

  std::vector<AppendList<Deferred>> spare;
  std::size_t in_use = 0;
};

class SharedHistory {
 public:
  explicit SharedHistory(DeferredPool& pool) : pool_(pool) {}

  void start(u32 bytes);
  Line& at(u32 offset, bool writes) {
    const u32 index = offset / kLineBytes;
    used_.add(index);
    if (writes) written_.add(index);
    if (index >= lines_.size()) [[unlikely]]
      lines_.resize(index + 1);
    return lines_[index];
  }

  [[nodiscard]] bool has_writes() const {
    return !written_.is_empty() || !deferred_updates_.is_empty();
  }
  // These return null if the access must be checked now. The first is for a block with no writes.
  Deferred* defer_any_read() {
    if (pool_.in_use == DeferredPool::kMost) return nullptr;
    if (deferred_.empty()) take_spare();
    ++pool_.in_use;
    return &deferred_.append();
  }
  Deferred* defer(Span span, bool is_update);
  // Whether an access could race with one that is set aside.
  bool meets_deferred(Span span, bool writes);
  [[nodiscard]] const AppendList<Deferred>& deferred() const { return deferred_; }
  void drop_deferred();

  // All warps have met, so only copies that nobody has waited for can still race.
  void pass_barrier(const Background* background);

 private:
  void take_spare();
  void find_lines_of_reads();

  DeferredPool& pool_;
  std::vector<Line> lines_;
  LineSet used_;
  LineSet written_;

  AppendList<Deferred> deferred_;
  std::size_t located_ = 0;  // So many of those have their lines in these sets.
  LineSet deferred_reads_;
  LineSet deferred_updates_;
};

}  // namespace warpsim::observe::race
