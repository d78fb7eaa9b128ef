#include "exec/profile.h"

#include "base/counter.h"

namespace warpsim::exec {
namespace {

constexpr std::array kFields{&OpCounts::issued,  &OpCounts::executions, &OpCounts::lanes,
                             &OpCounts::sectors, &OpCounts::bytes,      &OpCounts::passes};

}  // namespace

OpCounts* Profile::part_of(const Context* context) {
  const std::scoped_lock lock(mutex_);
  return parts_.try_emplace(context, ops_).first->second.data();
}

std::vector<OpCounts> Profile::merged() const {
  std::vector<OpCounts> all(ops_);
  for (const auto& [context, part] : parts_) {
    for (std::size_t op = 0; op < ops_; ++op) {
      for (const auto field : kFields) all[op].*field += part[op].*field;
      for (std::size_t i = 0; i < OpCounts::kMostStalls; ++i)
        all[op].stalls[i] += part[op].stalls[i];
    }
  }
  return all;
}

std::unique_ptr<Profile> Profile::scaled(double factor, Cycles delay) const {
  auto copy = std::make_unique<Profile>(ops_);
  for (OpCounts& op : copy->parts_[nullptr] = merged()) {
    for (const auto field : kFields) scale_count(op.*field, factor);
    for (s64& stall : op.stalls) scale_count(stall, factor);
  }
  for (Sample& sample : copy->samples_ = samples_) sample.at = sample.at + delay;
  return copy;
}

void Profile::add(const Sample& sample) {
  constexpr std::size_t kMostSamples = 128;
  if (samples_.size() == kMostSamples) {
    for (std::size_t i = 0; i < kMostSamples / 2; ++i) samples_[i] = samples_[2 * i];
    samples_.resize(kMostSamples / 2);
    period_ = {(sample.at - samples_[0].at).count / std::ssize(samples_)};
  }
  samples_.push_back(sample);
  next_sample_ = sample.at + period_;
}

}  // namespace warpsim::exec
