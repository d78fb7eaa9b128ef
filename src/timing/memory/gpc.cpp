#include "timing/memory/gpc.h"

#include "exec/occupancy.h"
#include "links/fabric.h"
#include "timing/memory/l2_slice.h"

namespace warpsim::timing {
namespace {

using config::Option;

const Option<Bytes> kRequestWidth{
    "interconnect.group_request_width", "328B", {1, kMiB}, "What a GPC sends in a cycle"};
const Option<Bytes> kResponseWidth{
    "interconnect.group_response_width", "512B", {1, kMiB}, "What a GPC receives in a cycle"};

const Counter kRequestWaits{"gpc.request_wait_cycles", "request cycles",
                            "For which requests queued at their GPC's port"};
const Counter kResponseWaits{"gpc.response_wait_cycles", "request cycles",
                             "For which responses queued at their GPC's port"};

const Counter kShared{"gpc.shared_sectors", "sectors",
                      "Reached an SM together with another's, without a turn at the GPC's port"};

}  // namespace

Gpc::Gpc(const config::Config& config, u32 index, Crossbar& crossbar, links::Attachment attachment)
    : site(config, index),
      tlbs(site, exec::first_sms_of_groups(config)[index], exec::sms_by_group(config)[index]),
      crossbar_(crossbar),
      attachment_(attachment),
      most_joined_(config[kCoalescedReads] - 1) {
  set_clocks(gpu::Clocks(config));
  Probe::attach_all(site);
}

void Gpc::set_clocks(const gpu::Clocks& clocks) {
  const double clock = clocks.sm / clocks.interconnect;
  request_width_ = Bandwidth(site.config[kRequestWidth], clock);
  response_width_ = Bandwidth(site.config[kResponseWidth], clock);
  join_time_ = clocks.of_l2(site.config[kL2Latency]);
}

void Gpc::take_requests(Cycle start, std::span<const TimedRequest> requests) {
  outgoing_.skip_to(start);
  for (const TimedRequest& timed : requests) {
    ++accounts_[timed.request.grid].unanswered;
    outgoing_.add(timed.at, timed);
  }
}

void Gpc::take_responses(Cycle start, std::span<const Response> responses) {
  incoming_.skip_to(start);
  for (const Response& response : responses) incoming_.add(response.at, response);
}

void Gpc::take_back(Cycle start, Cycle at, const Request& request, bool is_answered) {
  if (is_answered) {
    Response response{at};
    describe_answer(request, response);
    return take_responses(start, {&response, 1});
  }
  outgoing_.skip_to(start);
  outgoing_.add(at, {at, request, exec::kSectorBytes, true});
}

// A prefetch into L2 never faults, and brings nothing that is elsewhere.
inline bool Gpc::is_far(const Request& request) const {
  return attachment_.fabric != nullptr &&
         attachment_.fabric->homes.is_far(attachment_.gpu,
                                          u64{request.access.line} * exec::kLineBytes,
                                          request.kind != RequestKind::kRead) &&
         !request.stays_in_l2;
}

void Gpc::send(Cycle end) {
  outgoing_.drain(end, [this](Cycle now, const TimedRequest& timed) {
    site.now = now;
    const Cycle sent = out_.reserve(now, request_width_.time_of(timed.bytes));
    site.count(kRequestWaits, timed.request.grid, (sent - now).count);
    if (site.request_passed.is_heard())
      site.request_passed.tell({sent, timed.request, timed.bytes});
    const Cycle translated = tlbs.can_miss() ? tlbs.translate(sent, timed.request) : sent;
    if (is_far(timed.request) && !timed.is_translated) [[unlikely]]
      return far_requests.push_back({translated, timed.request});
    crossbar_.send(translated, site.index, timed.request);
  });
}

// L2's coalescer holds a read until the port takes its data, so a busy port lets more reads join.
inline Cycle Gpc::take_turn(const Response& response) {
  const Ticks time = response_width_.time_of(response.sectors * exec::kSectorBytes);
  if (response.shareable == 0 || in_.free_at() <= site.now) return in_.reserve(site.now, time);
  Passing& passing = passing_[response.line % passing_.size() ^
                              scatter(response.line / passing_.size(), passing_.size())];
  if (passing.line == response.line && passing.places_left != 0 &&
      (response.shareable & ~passing.sectors) == 0 && site.now < passing.at + join_time_) {
    --passing.places_left;
    site.count(kShared, response.grid, response.sectors);
    return in_.reserve(site.now, Ticks{});
  }
  passing = {in_.reserve(site.now, time), response.line, response.shareable, most_joined_};
  return passing.at;
}

void Gpc::deliver(Cycle end, std::span<AppendList<Response>* const> inboxes) {
  const auto hand_over = [&](const Response& response) {
    inboxes[response.sm]->append() = response;
    host_prefetch_end(*inboxes[response.sm]);
    --accounts_[response.grid].unanswered;
    accounts_[response.grid].last_answer = response.at;
  };
  for (; !delayed_.empty() && delayed_.front().at < end; delayed_.pop_front())
    hand_over(delayed_.front());
  incoming_.drain(end, [&](Cycle now, Response& response) {
    site.now = now;
    response.at = take_turn(response);
    site.count(kResponseWaits, response.grid, (response.at - now).count);
    if (site.response_passed.is_heard()) site.response_passed.tell(response);
    response.at < end ? hand_over(response) : delayed_.push_back(response);
  });
}

}  // namespace warpsim::timing
