// Findings about how a kernel is launched, and how its blocks fill the GPU.
#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {

double Diagnosis::too_few_blocks() {
  const double idle = 1 - ratio(m_.blocks, m_.sms());
  // More blocks would not shorten a kernel that does next to nothing.
  if (idle < 0.25 || running_ < 0.15) return 0;
  add({"too_few_blocks", idle, "too few blocks",
       fmt::format("{:.0f} block{} for {:.0f} SMs, so {} of the GPU is idle", m_.blocks,
                   m_.blocks == 1 ? "" : "s", m_.sms(), percent(idle)),
       "Split the work among more blocks, at least one for each SM, or run other kernels beside "
       "it in other streams."},
      by({"stall."}));
  return idle;
}

double Diagnosis::tail() {
  if (m_.count("sm.active_cycles") == 0 || running_ < 0.5) return 0;
  const double used = std::min(m_.blocks, m_.sms());
  const double idle = 1 - ratio(m_.count("sm.active_cycles"), used * running_ * m_.cycles);
  const double longest = m_.count("blocks.longest_length");
  const double excess =
      ratio(ratio(longest, m_.launches),
            ratio(m_.count("blocks.length") - longest, m_.all_blocks - m_.launches));
  if (excess < 2) return partial_wave(idle);
  if (idle < 0.25) return 0;
  // Until the imbalance is gone, more blocks would not help either.
  const double all_idle = 1 - (1 - idle) * used / m_.sms();
  add({"imbalance", std::min(1.0, all_idle + 0.01), "imbalance between blocks",
       fmt::format(
           "the longest block does {:.0f} times the average work of the others, so SMs wait "
           "for it for {} of the time",
           excess, percent(idle)),
       "Cut the long pieces of work into several blocks, start them first, or let blocks take "
       "small pieces from a queue."},
      by({"stall."}));
  return all_idle;
}

// Blocks that are alike run in waves. Those that keep a part of their SM busy go one after another,
// so for them a wave is one block for each SM.
double Diagnosis::partial_wave(double idle) {
  if (m_.blocks <= m_.sms()) return 0;
  const double resident = m_.blocks_per_sm * m_.sms();
  const double wave = m_.blocks > resident ? resident : m_.sms();
  const double waves = std::ceil(m_.blocks / wave);
  const double last = m_.blocks - (waves - 1) * wave;
  const double unused = 1 - m_.blocks / (waves * wave);
  // A thin wave that reaches every SM costs its whole time only where warps wait for latencies.
  const double waiting = std::max(0.0, 1 - ratio(loads_[0].share, running_ * (1 - unused)));
  const double share = std::min(unused, std::max(idle, wave == resident ? unused * waiting : 0));
  if (share < 0.2 || (wave != resident && waiting > 1 - kSaturated)) return 0;
  add({"partial_wave", share * running_, "a partial last wave",
       fmt::format(
           "the GPU takes {:.0f} blocks at a time, so the last of {:.0f} waves has only {:.0f}",
           wave, waves, last),
       fmt::format("Launch a multiple of {:.0f} blocks, each with a loop over the data, or cut the "
                   "work into many more.",
                   wave)},
      nullptr);
  return share;
}

void Diagnosis::launch_overhead() {
  if (m_.overhead() < 0.25) return;
  add({"launch_overhead", m_.overhead(), "the cost of launching",
       fmt::format("the kernel is so short that starting it takes {} of its time",
                   percent(m_.overhead())),
       "Do more in one launch: merge it with its neighbours, or give it more data."},
      nullptr);
}

// The gaps lie outside the kernel's own time, so all shares are then of the two together.
void Diagnosis::launch_gaps() {
  constexpr double kLeastLaunches = 16;
  const double whole = m_.cycles + m_.gap_cycles;
  if (m_.launches < kLeastLaunches || m_.gap_cycles < 0.25 * whole) return;
  const double stretch = whole / m_.cycles;
  for (Finding& finding : findings_) finding.share /= stretch;
  span_ *= stretch;
  const double each = m_.microseconds / m_.launches;
  const double share = (m_.gap_cycles + m_.overhead() * m_.cycles) / whole;
  add({"launch_gaps", share, "gaps between launches",
       fmt::format("no kernel runs for {:.1f} us before each of its {:.0f} launches, which take "
                   "{:.1f} us",
                   each * (stretch - 1), m_.launches, each),
       "Do not wait for the GPU or copy between launches: queue them ahead, capture them in a "
       "graph, or do more in each."},
      nullptr);
}

}  // namespace warpsim::report
