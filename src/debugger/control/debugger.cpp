// The debugger's half within the program. It is an observer that stops the simulator where the user
// wants, and carries out the console's commands until one lets it go on.
#include <cstdio>

#include "base/text.h"
#include "debugger/channel.h"
#include "debugger/control/pauses.h"
#include "debugger/listing.h"
#include "device/observers.h"

namespace warpsim::debugger {
namespace {

using exec::Context;
using exec::MicroOp;
using Goal = Plan::Goal;

const std::string& folder_in(const config::Settings& settings) {
  if (settings.debugger_folder.empty())
    fail(Status::kBadSetting, "only 'warpsim debug' can attach the debugger");
  return settings.debugger_folder;
}

class Debugger : public observe::Observer {
 public:
  explicit Debugger(const Setup& setup)
      : folder_(folder_in(setup.settings)),
        interrupt_(folder_),
        process_(setup.memory),
        target_(process_.target),
        triggers_(session_) {
    watches_execution = keeps_in_step = true;
    session_.process = &process_;
    const Channel channel = Channel::connect(folder_);
    channel.send({.state = Message::State::kStarting});
    const Message first = receive(channel);
    session_.table = first.table;
    if (first.text == "start") process_.plan.goal = Goal::kLine;
    triggers_.arm();
  }

  void on_command(const exec::Grid* grid, const observe::Queue& /*queue*/,
                  device::Precedence& /*precedence*/) override {
    settle();
    if (grid != nullptr) target_.add(*grid);
  }
  void on_block_start(const exec::Block& block) override {
    settle();
    target_.add(block);
  }
  // The cycle model may still issue what has been computed.
  void on_block_end(const exec::Block& block) override {
    if (target_.add(block.grid()).model == nullptr) remove(block);
  }
  void on_residency(const exec::Block& block, Cycle /*start*/, Cycle /*end*/) override {
    remove(block);
  }

  void on_kernel_end(const exec::Grid& grid, const observe::Queue& /*queue*/) override {
    const u64 id = grid.launch.id;
    target_.remove(grid);
    drop_dead_watches();
    if (process_.plan.launch != id) return;
    halt({fmt::format(
        "Launch {} has ended{}.\n", id,
        grid.is_timed ? fmt::format(" after {} cycles", (grid.end - grid.start).count) : "")});
  }

  bool on_exit() override {
    Channel::connect(folder_).send({.table = session_.table});
    return true;
  }

  void on_execute(const Context& context, const MicroOp& op, LaneMask lanes) override {
    const bool is_new = target_.begin(context, op, lanes);
    const bool has_site = triggers_.has_site_at(target_.running.resident->launch, op.index);
    if (has_site || !process_.watches.is_empty() || process_.plan.follows_code() ||
        interrupt_.is_set()) [[unlikely]]
      consider(op, is_new);
  }

  void on_access(const Context& context, const MicroOp& /*op*/, const exec::Access& access,
                 LaneMask lanes, const exec::Lanes<u64>& addresses) override {
    if (process_.watches.is_empty()) return;
    for (const u32 lane : exec::SetBits(lanes)) note_access(context, access, lane, addresses[lane]);
  }
  void on_range(const Context& context, const MicroOp& /*op*/, const exec::Access& access, u32 lane,
                u64 address) override {
    note_access(context, access, lane, address);
  }
  void on_bulk(const Context& context, const MicroOp& /*op*/,
               const observe::BulkRange& range) override {
    note_access(context,
                {exec::Space::kShared, range.bytes,
                 range.mbarrier ? exec::Intent::kWrite : exec::Intent::kRead},
                range.lane, context.block->address_in(range.rank, range.offset));
  }
  void on_write(const observe::Write& write) override {
    process_.watches.note_copy(write.to, write.bytes);
  }
  void on_transfer(const observe::Queue& /*queue*/, Time /*start*/, Time /*end*/) override {
    settle();
  }
  void on_rest(bool /*has_waited*/) override {
    settle();
    drop_dead_watches();
  }

  bool on_brkpt(const Context& /*context*/, LaneMask lanes) override {
    stop_for("brkpt", running_threads(target_, lanes),
             "The kernel has run a breakpoint instruction.\n");
    return true;
  }

  void on_fault(const exec::Block& block, std::optional<u32> thread, const Error& error) override {
    if (!thread) target_.settle();
    const Resident& resident = *target_.find({block.grid().launch.id, block.index()});
    std::vector<ThreadId> threads;
    if (thread) threads.push_back(resident.thread(0, *thread));
    const bool is_deadlock = error.status() == Status::kDeadlock;
    for (const u32 warp : exec::SetBits(is_deadlock ? block.live() : 0)) {
      for (const u32 lane : exec::SetBits(block.warp(warp).groups().live()))
        threads.push_back(resident.thread(warp, lane));
    }
    stop_for(is_deadlock ? "deadlock" : "fault", threads,
             fmt::format("The kernel cannot go on: {}\n", error.what()));
  }

  void on_finding(std::string_view kind, u32 thread) override {
    const Target::Running& running = target_.running;
    std::vector<ThreadId> threads;
    if (running.resident != nullptr) {
      const LaneMask live = running.resident->block.warp(running.warp).groups().live();
      const bool is_here =
          thread / kWarpSize == running.warp && (live >> thread % kWarpSize) % 2 != 0;
      threads = running_threads(target_, is_here ? 1U << thread % kWarpSize : live);
    }
    stop_for("finding", threads, fmt::format("The sanitizer has made a finding: {}.\n", kind));
  }

  void on_timed(const exec::Grid& grid, timing::Inspector& model) override {
    target_.add(grid).model = &model;
    plan_pauses();
  }

 private:
  // Nothing is left to debug for, once the console has gone.
  static Message receive(const Channel& channel) {
    std::optional<Message> message = channel.receive();
    if (!message) std::_Exit(EXIT_FAILURE);
    return std::move(*message);
  }

  void note_access(const Context& context, const exec::Access& access, u32 lane, u64 address) {
    if (process_.watches.is_empty() || target_.running.resident == nullptr) return;
    const bool is_offset = exec::window_of(address) == 0;
    if (is_offset && access.space == exec::Space::kShared)
      address = exec::generic_of_shared(*context.block, address);
    if (is_offset && access.space == exec::Space::kLocal) address += exec::kLocalWindow;
    process_.watches.note(lane, address, access.bytes, access.intent);
  }

  void settle() {
    target_.settle();
    if (process_.watches.is_empty()) return;
    Stop stop;
    triggers_.check_watches(nullptr, stop);
    halt_if_due(std::move(stop));
  }

  void remove(const exec::Block& block) {
    settle();
    target_.remove(block);
    drop_dead_watches();
  }

  void drop_dead_watches() {
    for (const u32 number : process_.watches.drop_dead()) {
      session_.table.remove(number);
      Channel::connect(folder_).send(
          {.text =
               fmt::format("Watchpoint {} is deleted, since what it watched is gone.\n", number),
           .table = session_.table});
    }
  }

  void consider(const MicroOp& op, bool is_new) {
    const Launch& launch = target_.running.resident->launch;
    const ThreadId first =
        target_.running.thread(std::countr_zero(target_.running.record().active));
    Stop stop;
    triggers_.check_watches(&op, stop);
    if (stop.is_due && !(stop.thread && stop.thread->shares_warp_with(first)))
      halt(std::exchange(stop, {}));
    if (is_new && !process_.plan.leaves(target_, op.index)) {
      if (triggers_.has_site_at(launch, op.index)) triggers_.check_site(op.index, stop);
      if (const std::optional<ThreadId> thread = process_.plan.arrival_at(target_, op.index))
        stop.make_due(thread);
    }
    if (interrupt_.is_set() && target_.code_of(launch).places[op.index].starts_instruction) {
      stop.news += "Interrupted.\n";
      stop.make_due(first);
    }
    halt_if_due(std::move(stop));
  }

  void stop_for(std::string_view event, const std::vector<ThreadId>& threads,
                const std::string& news) {
    Stop stop{news};
    triggers_.check_event(event, threads, stop);
    halt_if_due(std::move(stop));
  }

  void plan_pauses() {
    for (const auto& [model, first] : next_pauses(process_, triggers_))
      model->pause_after(first, std::bind_front(&Debugger::pause, this, model));
  }

  void pause(const timing::Inspector* model, Cycle now) {
    settle();
    for (auto& [id, launch] : target_.launches) {
      if (launch.model == model) halt_if_due(stop_at_pause(process_, triggers_, launch, now));
    }
    plan_pauses();
  }

  void describe(const Stop& stop) {
    const Plan& plan = process_.plan;
    if (plan.passes != 0)
      session_.say("Passes of other warps through breakpoints meanwhile: {}.", plan.passes);
    if (plan.has_lost_thread && stop.thread) session_.say("The thread has finished.");
    session_.out += stop.news;
    const bool has_moved_on = stop.thread == plan.thread && stop.news.empty() &&
                              stop.titles.empty() && !plan.has_lost_thread;
    session_.focus_on(stop.thread);
    if (stop.thread)
      show_stop(session_, stop.titles, has_moved_on, plan.goal == Goal::kInstruction);
  }

  void halt_if_due(Stop stop) {
    if (stop.is_due) halt(std::move(stop));
  }

  void halt(Stop stop) {
    std::fflush(stdout);
    describe(stop);
    process_.plan = {};
    process_.is_stopped = true;
    const Channel channel = Channel::connect(folder_);
    channel.send({.state = Message::State::kStopped,
                  .text = session_.take_output(),
                  .commands = std::move(stop.commands),
                  .table = session_.table});
    while (process_.is_stopped) {
      Message order = receive(channel);
      session_.table = std::move(order.table);
      const std::string error = session_.execute(order.text);
      channel.send(
          {.state = process_.is_stopped ? Message::State::kStopped : Message::State::kRunning,
           .text = session_.take_output(),
           .error = error,
           .table = session_.table});
    }
    interrupt_.set(false);
    triggers_.arm();
    plan_pauses();
  }

  const std::string folder_;
  Interrupt interrupt_;
  Process process_;
  Target& target_;
  Session session_;
  Triggers triggers_;
};

const observe::Plugin kPlugin{"debugger", std::type_identity<Debugger>{}};

}  // namespace
}  // namespace warpsim::debugger
