// The requests that are not for the GPU's own memory. They cross a link to the host or to a peer,
// or they wait while the driver serves a page fault and then go on as usual.
#pragma once

#include <map>
#include <queue>
#include <span>

#include "exec/frequency.h"
#include "exec/memory/page_table.h"
#include "links/node.h"
#include "timing/site.h"

namespace warpsim::timing {

class FarAccesses {
 public:
  // A request whose turn has come.
  struct Outcome {
    Cycle at;
    u64 order;  // among those of its cycle
    Request request;
    bool is_answered;  // and else it goes to L2 after all

    bool operator>(const Outcome& other) const {
      return std::pair(at, order) > std::pair(other.at, other.order);
    }
  };

  FarAccesses(const config::Config& config, links::Attachment attachment,
              const exec::PageTable& pages, const exec::Frequency& frequency)
      : site(config, 0),
        fabric_(attachment.fabric),
        gpu_(attachment.gpu),
        pages_(pages),
        frequency_(frequency) {}

  // The requests have left their GPCs in a window that ends at `end`, and are in order of time. An
  // answer takes `l2_trip` and its time on the link.
  void take(std::span<const TimedRequest> requests, Cycle end, Cycles l2_trip);

  [[nodiscard]] Cycle next_event() const {
    return std::min(outcomes_.empty() ? kNever : outcomes_.top().at,
                    service_ ? service_->end : kNever);
  }
  // Calls `handle(outcome)` for all before `end`.
  template <class Handle>
  void drain(Cycle end, Handle handle) {
    while (service_ && service_->end < end) finish_service();
    for (; !outcomes_.empty() && outcomes_.top().at < end; outcomes_.pop()) handle(outcomes_.top());
  }

  Site site;

 private:
  struct Service {
    u64 chunk;
    Cycle end;
  };

  [[nodiscard]] u64 physical_of(const Request& request) const;
  void send(Cycle now, const Request& request, links::Node home);
  void start_service(Cycle now);
  void finish_service();

  links::Fabric* const fabric_;
  const links::Node gpu_;
  const exec::PageTable& pages_;
  const exec::Frequency& frequency_;

  Cycle window_end_;
  Cycles l2_trip_;
  u64 outcomes_made_ = 0;
  std::priority_queue<Outcome, std::vector<Outcome>, std::greater<>> outcomes_;
  std::map<u64, std::vector<Request>> faulted_;  // by the physical address of their chunk
  std::optional<Service> service_;
};

}  // namespace warpsim::timing
