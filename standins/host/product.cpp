#include "host/product.h"

#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "host/epilogue.h"

// Of the OpenMP library that oneDNN uses. Not every compiler has its header.
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int count);

namespace warpsim::standins::host {
namespace {

// A task is a square of the output. Its panels are widened a slice of k at a time.
constexpr Index kSide = 512;
constexpr Index kSlice = 512;

// Joins ranges that touch before it passes them on.
class Ranges {
 public:
  Ranges(const HostJob::Visit& visit, bool writes) : visit_(visit), writes_(writes) {}

  void add(const Run& run, Index count) {
    const u64 bytes = run.element_bytes();
    if (run.stride == 1) return add(address_of(run.data), count * bytes);
    for (Index i = 0; i < (run.stride == 0 ? 1 : count); ++i)
      add(address_of(run.from(i * run.stride).data), bytes);
  }
  void add(u64 address, u64 bytes) {
    if (address < start_ || address > end_) {
      flush();
      start_ = end_ = address;
    }
    end_ = std::max(end_, address + bytes);
  }
  // Returns whether all so far were allowed.
  bool flush() {
    is_allowed_ = is_allowed_ && visit_(start_, end_ - start_, writes_);
    start_ = end_;
    return is_allowed_;
  }

 private:
  const HostJob::Visit& visit_;
  const bool writes_;
  u64 start_ = 0;
  u64 end_ = 0;
  bool is_allowed_ = true;
};

// The simulator shares out the tasks, and the program's own use of OpenMP must stay as it was.
class OnOneThread {
 public:
  OnOneThread() { omp_set_num_threads(1); }
  OnOneThread(const OnOneThread&) = delete;
  ~OnOneThread() { omp_set_num_threads(before_); }

 private:
  const int before_ = omp_get_max_threads();
};

class ProductJob : public HostJob {
 public:
  ProductJob(const ProductKind& kind, const void* arguments, u64 blocks)
      : kind_(kind),
        args_(copy_of(arguments)),
        blocks_(blocks),
        batches_(args_.pieces / (Index{args_.splits} * args_.row_tiles * args_.column_tiles)),
        a_{args_.a, kind.a, kind.a_is_k_major, kind.is_tf32, args_.patches, kind.space},
        b_{args_.b, kind.b, kind.b_is_k_major, kind.is_tf32, args_.patches, 0} {}

  [[nodiscard]] std::array<u64, 4> extents() const override {
    return {static_cast<u64>(args_.rows), static_cast<u64>(args_.columns),
            static_cast<u64>(args_.depth), static_cast<u64>(batches_)};
  }

  [[nodiscard]] bool visit_memory(const Visit& visit) const override {
    Ranges reads(visit, false);
    Ranges writes(visit, true);
    // These lead to the rest.
    const kernels::Output& out = args_.output;
    for (const View* view : {&args_.a, &args_.b, &out.c, &out.d, &out.bias}) {
      if (view->is_indirect) reads.add(address_of(view->data), batches_ * sizeof(void*));
    }
    for (const Scalar* scalar : {&out.alpha, &out.beta}) {
      if (scalar->device != nullptr) reads.add({moved(scalar->device, 0), kind_.stored_scalar}, 1);
    }
    if (!reads.flush()) return false;

    const Span rows{0, args_.rows};
    const Span columns{0, args_.columns};
    const auto read = [&reads](Index /*place*/, const Run& run, Index count) {
      reads.add(run, count);
    };
    for (Index batch = 0; batch < batches_; ++batch) {
      a_.for_each_run(batch, rows, {0, args_.depth}, read);
      b_.for_each_run(batch, columns, {0, args_.depth}, read);
    }
    for (Index matrix = 0; matrix < batches_ * args_.splits; ++matrix) {
      Epilogue(kind_, out, matrix)
          .for_each_run(rows, columns, [&](const Run& run, Index count, bool is_write) {
            (is_write ? writes : reads).add(run, count);
          });
    }
    return reads.flush() && writes.flush();
  }

  [[nodiscard]] u32 tasks() const override {
    return batches_ * divide_up(args_.rows, kSide) * divide_up(args_.columns, kSide);
  }

  // Of a sum that the kernel would split, the first part gets all and the others zero.
  void run(u32 task) const override {
    Index batch = task;
    const auto next_span = [&batch](Index extent) {
      const Index parts = divide_up(extent, kSide);
      const Index part = divide(batch, {static_cast<int>(parts)});
      return Span{part * extent / parts, (part + 1) * extent / parts - part * extent / parts};
    };
    const Span rows = next_span(args_.rows);
    const Span columns = next_span(args_.columns);
    thread_local std::vector<float> sums(kSide * lead_for(kSide));
    if (kind_.is_along_rows) {
      multiply(batch, b_, columns, a_, rows, sums.data());
    } else {
      multiply(batch, a_, rows, b_, columns, sums.data());
    }
    for (int split = 0; split < args_.splits; ++split) {
      if (split != 0)
        std::fill_n(sums.begin(), (kind_.is_along_rows ? columns : rows).count * lead_for(kSide),
                    0);
      Epilogue(kind_, args_.output, batch * args_.splits + split).write(rows, columns, sums.data());
    }
  }

  [[nodiscard]] double rounds() const override {
    return kind_.blocks_for_piece == 0 ? 1
                                       : static_cast<double>(args_.pieces) *
                                             kind_.blocks_for_piece / static_cast<double>(blocks_);
  }

  void drop_rounds(void* arguments, u32 count) const override {
    if (count == 0) return;
    kernels::GemmArguments fewer = args_;
    fewer.pieces -= static_cast<int>(count * blocks_ / kind_.blocks_for_piece);
    std::memcpy(arguments, &fewer, sizeof fewer);
  }

 private:
  // A launch's own need not be aligned.
  static kernels::GemmArguments copy_of(const void* arguments) {
    kernels::GemmArguments copy;
    std::memcpy(&copy, arguments, sizeof copy);
    return copy;
  }

  // The sums have a row for each line of `left`.
  void multiply(Index batch, const Operand& left, Span lefts, const Operand& right, Span rights,
                float* sums) const {
    thread_local std::vector<float> left_panel;
    thread_local std::vector<float> right_panel;
    const OnOneThread alone;
    for (Index first = 0; first < args_.depth; first += kSlice) {
      const Span depth{first, std::min(kSlice, args_.depth - first)};
      const Index left_lead = left.widen(batch, lefts, depth, left_panel);
      const Index right_lead = right.widen(batch, rights, depth, right_panel);
      if (dnnl_sgemm(left.is_k_major ? 'N' : 'T', right.is_k_major ? 'T' : 'N', lefts.count,
                     rights.count, depth.count, 1, left_panel.data(), left_lead, right_panel.data(),
                     right_lead, first == 0 ? 0 : 1, sums, lead_for(rights.count)) != dnnl_success)
        throw std::runtime_error("oneDNN could not multiply two matrices");
    }
  }

  const ProductKind kind_;
  const kernels::GemmArguments args_;
  const u64 blocks_;
  const Index batches_;
  const Operand a_;
  const Operand b_;
};

}  // namespace
}  // namespace warpsim::standins::host

[[gnu::visibility("default")]] warpsim::HostJob* warpsim_product_job(
    const warpsim::standins::host::ProductKind& kind, const void* arguments, warpsim::u64 blocks) {
  return new warpsim::standins::host::ProductJob(kind, arguments, blocks);
}
