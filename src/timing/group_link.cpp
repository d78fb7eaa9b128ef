#include "timing/group_link.h"

namespace warpsim::timing {
namespace {

using config::Option;

const Option<Bytes> kRequestWidth{
    "interconnect.group_request_width", "328B", {1, kMiB}, "What a group of SMs sends in a cycle"};
const Option<Bytes> kResponseWidth{"interconnect.group_response_width",
                                   "512B",
                                   {1, kMiB},
                                   "What a group of SMs receives in a cycle"};

}  // namespace

GroupLink::GroupLink(const config::Config& config, const MemoryLayout& layout)
    : to_shards(layout.shards),
      layout_(layout),
      request_width_(config[kRequestWidth]),
      response_width_(config[kResponseWidth]) {}

void GroupLink::take_requests(Cycle start, std::span<const TimedRequest> requests) {
  outgoing_.skip_to(start);
  for (const TimedRequest& timed : requests) {
    ++accounts[timed.request.grid].unanswered;
    outgoing_.add(timed.at, timed);
  }
}

void GroupLink::take_answers(Cycle start, std::span<const Response> answers) {
  incoming_.skip_to(start);
  for (const Response& answer : answers) incoming_.add(answer.at, answer);
}

void GroupLink::send(Cycle end) {
  outgoing_.drain(end, [this](Cycle now, const TimedRequest& timed) {
    const auto [shard, line] = layout_.shard_of(timed.request.access.line);
    TimedRequest& sent = to_shards[shard].emplace_back(timed);
    sent.at = out_.reserve(now, request_width_.time_of(timed.bytes));
    sent.request.access.line = line;
  });
}

void GroupLink::deliver(Cycle end, std::span<std::vector<Response>* const> inboxes) {
  const auto hand_over = [&](const Response& answer) {
    inboxes[answer.sm]->push_back(answer);
    --accounts[answer.grid].unanswered;
    accounts[answer.grid].last_answer = answer.at;
  };
  for (; !delayed_.empty() && delayed_.front().at < end; delayed_.pop_front())
    hand_over(delayed_.front());
  incoming_.drain(end, [&](Cycle now, Response answer) {
    answer.at = in_.reserve(now, response_width_.time_of(answer.sectors * exec::kSectorBytes));
    answer.at < end ? hand_over(answer) : delayed_.push_back(answer);
  });
}

}  // namespace warpsim::timing
