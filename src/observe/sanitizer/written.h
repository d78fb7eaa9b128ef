// Which bytes of a range of memory have been written.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>

#include "exec/memory/pieces.h"

namespace warpsim::observe {

class Written {
 public:
  // None of them. The host commits the bits only as they are set.
  explicit Written(u64 bytes) : words_(static_cast<u64*>(std::calloc(bytes / 64 + 1, 8))) {
    if (!words_) throw std::bad_alloc();
  }

  // A bit for each byte that has not, of at most 32.
  [[nodiscard]] u32 missing(u64 offset, u32 bytes) const {
    u64 bits = words_[offset / 64] >> offset % 64;
    if (offset % 64 + bytes > 64) bits |= words_[offset / 64 + 1] << (64 - offset % 64);
    return ~bits & ((u64{1} << bytes) - 1);
  }

  [[nodiscard]] bool has_all(u64 offset, u64 bytes) const {
    u64 missing = 0;
    for_each_word(offset, bytes, [&](u64 word, u64 bits) { missing |= bits & ~words_[word]; });
    return missing == 0;
  }

  void set(u64 offset, u64 bytes) {
    for_each_word(offset, bytes, [this](u64 word, u64 bits) { words_[word] |= bits; });
  }

  void clear(u64 offset) { words_[offset / 64] &= ~(u64{1} << offset % 64); }

 private:
  template <class Visit>
  static void for_each_word(u64 offset, u64 bytes, Visit visit) {
    exec::for_each_piece(offset, bytes, 64, [&](u64 done, u32 count) {
      visit((offset + done) / 64, ~u64{0} >> (64 - count) << (offset + done) % 64);
    });
  }

  struct Free {
    void operator()(u64* words) const { std::free(words); }
  };

  std::unique_ptr<u64[], Free> words_;
};

}  // namespace warpsim::observe
