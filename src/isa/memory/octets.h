// The quick way of loads and stores. In most, the whole warp takes part, and each eight lanes are
// side by side or at one address. Four addresses then stand for all, and the data moves in vectors.
#pragma once

#include <cstring>

#include "exec/access.h"
#include "isa/lanewise.h"
#include "isa/vectors.h"

namespace warpsim::isa {

using exec::kOctet;
using exec::kOctets;

// `Offset` is u32 for shared memory, and u64 for global and generic addresses. A lane has `kBytes`.
// With `kIsRange` it takes only a warp whose lanes are all side by side, which needs fewer checks.
template <class Offset, u32 kBytes, bool kIsRange>
struct Octets {
  static constexpr bool kIsGlobal = sizeof(Offset) == 8;

  template <class Visit>
  static void for_each(Visit visit) {
    [&]<u32... kOctet>(std::integer_sequence<u32, kOctet...>) { (visit(kOctet), ...); }
    (std::make_integer_sequence<u32, kOctets>());
  }

  // Returns false if the lanes do not lie in octets.
  bool find(const Context& context, const MicroOp& op, const Offset* registers) {
    constexpr u32 kWidth = 32 / sizeof(Offset);
    using Some = Vector<Offset, kWidth>;
    static constexpr std::array kDistances = [] {
      std::array<Lanes<Offset>, 2> distances{};  // side by side, and at one address
      for (u32 lane = 0; lane < kWarpSize; ++lane) distances[0][lane] = lane * kBytes;
      return distances;
    }();
    if constexpr (!kIsRange) {
      const Offset step = registers[1] - registers[0];
      if ((step & ~Offset{kBytes}) != 0) return false;
      is_uniform = step == 0;
    }
    const Lanes<Offset>& distances = kDistances[is_uniform ? 1 : 0];
    const auto displacement =
        static_cast<Offset>(op.immediate - (kIsGlobal ? 0 : context.shared_base));
    Some strays{};
    Offset all = 0;
    for_each([&](u32 octet) {
      const u32 origin = kIsRange ? 0 : octet * kOctet;
      for (u32 lane = octet * kOctet; lane < (octet + 1) * kOctet; lane += kWidth) {
        strays |= (vector_at<kWidth>(registers[lane]) - registers[origin]) ^
                  vector_at<kWidth>(distances[lane - origin]);
      }
      all |= registers[origin] + displacement;
      firsts[octet] = registers[origin] + displacement + (octet * kOctet - origin) * kBytes;
    });
    return !is_any_set(strays) && all % kBytes == 0;
  }

  [[nodiscard]] u32 bytes() const { return is_uniform ? kBytes : kOctet * kBytes; }
  [[nodiscard]] u64 lowest() const {
    if (kIsRange) return firsts[0];
    return std::min(std::min(firsts[0], firsts[1]), std::min(firsts[2], firsts[3]));
  }
  [[nodiscard]] u64 highest() const {
    if (kIsRange) return u64{firsts[0]} + kWarpSize * kBytes - 1;
    return u64{std::max(std::max(firsts[0], firsts[1]), std::max(firsts[2], firsts[3]))} + bytes() -
           1;
  }
  // Whether the octets follow each other as their lanes do.
  [[nodiscard]] bool is_one_range() const {
    const Offset stride = is_uniform ? 0 : kOctet * kBytes;
    return firsts[1] - firsts[0] == stride && firsts[2] - firsts[1] == stride &&
           firsts[3] - firsts[2] == stride;
  }

  // These check the addresses, and in timing mode record them. They return false, without any
  // effect but a hold, for an access that must go the other way.
  bool locate(Context& context, const MicroOp& /*op*/, const Offset* /*registers*/,
              exec::Intent /*intent*/) requires(!kIsGlobal) {
    if (highest() >= context.shared_bytes) return false;
    if (context.trace != nullptr)
      context.addresses->shared_octets(*context.trace, firsts, kBytes, is_uniform);
    return true;
  }

  bool locate(Context& context, const MicroOp& op, const Offset* registers,
              exec::Intent intent) requires kIsGlobal {
    if (op.space != Space::kGlobal && op.space != Space::kGeneric) return false;
    const u64 low = lowest();
    const u64 high = highest();
    const exec::PageTable::Translation target = context.pages->look_up_within_page(low, high);
    const bool writes = intent == exec::Intent::kWrite;
    if (!target.is_in_whole_page || (writes && !target.is_writable) ||
        (context.trace != nullptr && !can_record(context, writes)) ||
        (writes && exec::must_hold(context, target)))
      return false;
    if (!writes) exec::note_load(context, target.allocation);
    // The next warp or the next turn of a loop nearly always goes on from here.
    constexpr u32 kLength = kWarpSize * kBytes;
    for (u32 ahead = 0; ahead < kLength; ahead += 64)
      __builtin_prefetch(exec::host_pointer(firsts[0] + 2 * kLength + ahead));
    if (context.grid->survey != nullptr) survey(context, writes);
    if (context.trace == nullptr) return true;
    const u64 to_physical = target.physical - low;
    if (is_one_range()) {
      exec::record_range(context, low, target.physical, is_uniform ? kBytes : kLength);
    } else {
      context.addresses->global(*context.trace, shifted(registers, op.immediate),
                                shifted(registers, op.immediate + to_physical),
                                {kAllLanes, kBytes, intent, !is_uniform});
      exec::pause_if_trace_is_full(context);
    }
    return true;
  }

  void survey(Context& context, bool writes) const {
    if (kIsRange || is_one_range())
      return exec::survey_range(context, firsts[0], is_uniform ? kBytes : kWarpSize * kBytes,
                                writes);
    for_each([&](u32 octet) { exec::survey_range(context, firsts[octet], bytes(), writes); });
  }

  [[nodiscard]] bool can_record(const Context& context, bool writes) const {
    const exec::StoreLog& log = *context.log;
    if (exec::has_pending_updates(context)) return false;
    if (writes || !log.has_stores()) return true;
    bool is_logged = false;
    for_each([&](u32 octet) {
      is_logged = is_logged || log.holds(firsts[octet]) || log.holds(firsts[octet] + bytes() - 1);
    });
    return !is_logged;
  }

  static Lanes<Offset> shifted(const Offset* registers, Offset distance) {
    Lanes<Offset> addresses;
    for (u32 lane = 0; lane < kWarpSize; ++lane) addresses[lane] = registers[lane] + distance;
    return addresses;
  }

  std::array<Offset, kOctets> firsts;
  bool is_uniform = false;
};

// Each lane has `kCount` elements. Both functions return false if the access must go the other way.
template <class T, u32 kCount, class Offset>
class OctetAccess {
 public:
  static bool load(Context& context, const MicroOp& op) {
    if (!is_possible(context, op)) return false;
    const Offset* const registers = context.lanes<Offset>(op.operands[kCount]);
    return may_be_range(registers) ? load_from<Range>(context, op, registers)
                                   : load_from<Any>(context, op, registers);
  }

  static bool store(Context& context, const MicroOp& op) {
    if (!is_possible(context, op)) return false;
    const Offset* const registers = context.lanes<Offset>(op.operands[0]);
    return may_be_range(registers) ? store_to<Range>(context, op, registers)
                                   : store_to<Any>(context, op, registers);
  }

 private:
  using S = Stored<T>;
  static constexpr u32 kBytes = kCount * sizeof(T);
  using Any = Octets<Offset, kBytes, false>;
  using Range = Octets<Offset, kBytes, true>;

  // Shared memory's checks are short anyway.
  static bool may_be_range(const Offset* registers) {
    return Any::kIsGlobal && registers[kWarpSize - 1] - registers[0] == (kWarpSize - 1) * kBytes;
  }

  template <class Places>
  static bool load_from(Context& context, const MicroOp& op, const Offset* registers) {
    Places places;
    if (!places.find(context, op, registers) ||
        !places.locate(context, op, registers, exec::Intent::kRead))
      return false;
    show(context, op, registers, exec::Intent::kRead);
    const u64 base = base_of(context);
    const std::array<S*, kCount> out = lanes_of(context, op.operands);
    if (places.is_uniform) {
      Places::for_each([&](u32 octet) {
        const T* const in =
            reinterpret_cast<const T*>(exec::host_pointer(base + places.firsts[octet]));
        for (u32 i = 0; i < kCount; ++i) {
          const S value = in[i];
          for_each_lane([&](std::size_t lane) { out[i][octet * kOctet + lane] = value; });
        }
      });
      return true;
    }
    Places::for_each([&](u32 octet) {
      const T* const in =
          reinterpret_cast<const T*>(exec::host_pointer(base + places.firsts[octet]));
      for_each_lane([&](std::size_t lane) {
        for (u32 i = 0; i < kCount; ++i) out[i][octet * kOctet + lane] = in[lane * kCount + i];
      });
    });
    return true;
  }

  template <class Places>
  static bool store_to(Context& context, const MicroOp& op, const Offset* registers) {
    Places places;
    if (!places.find(context, op, registers) || places.is_uniform ||
        !places.locate(context, op, registers, exec::Intent::kWrite))
      return context.request == exec::Request::kHold;
    show(context, op, registers, exec::Intent::kWrite);
    const u64 base = base_of(context);
    const std::array<S*, kCount> in = lanes_of(context, op.operands + 1);
    const bool is_logged = Places::kIsGlobal && context.trace != nullptr;
    Places::for_each([&](u32 octet) {
      std::byte* const bytes = exec::host_pointer(is_logged ? exec::address_of(&context.scratch)
                                                            : base + places.firsts[octet]);
      T* const out = reinterpret_cast<T*>(bytes);
      for_each_lane([&](std::size_t lane) {
        for (u32 i = 0; i < kCount; ++i)
          out[lane * kCount + i] = static_cast<T>(in[i][octet * kOctet + lane]);
      });
      if (is_logged) context.log->write(places.firsts[octet], bytes, places.bytes());
    });
    return true;
  }

  // A vector that another host thread could see must move as one.
  static bool is_possible(const Context& context, const MicroOp& op) {
    return kCount == 1 || !Any::kIsGlobal || (!context.is_concurrent && op.flow == Flow::kNext);
  }
  static void show(const Context& context, const MicroOp& op, const Offset* registers,
                   exec::Intent intent) {
    if (context.observer != nullptr) [[unlikely]]
      exec::show_access(context, op, {op.space, kBytes, intent}, kAllLanes, registers,
                        op.immediate);
  }
  static u64 base_of(const Context& context) {
    return Any::kIsGlobal ? 0 : exec::address_of(context.shared);
  }
  static std::array<S*, kCount> lanes_of(const Context& context, const exec::Operand* operands) {
    std::array<S*, kCount> lanes;
    for (u32 i = 0; i < kCount; ++i) lanes[i] = context.lanes<S>(operands[i]);
    return lanes;
  }
  template <class Visit>
  static void for_each_lane(Visit visit) {
    // Unrolled early, the loop would not be vectorised.
#pragma GCC ivdep
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kOctet; ++lane) visit(lane);
  }
};

// The handlers that try `kQuick` for a whole warp, and else call `kGeneral`.
template <bool (*kQuick)(Context&, const MicroOp&), exec::Handler kGeneral>
struct QuickOr {
  template <u32 kWidth>
  struct Kernel {
    static void run(Context& context, const MicroOp& op, LaneMask mask) {
      constexpr exec::Handler kOwnBackend =
          exec::vectorised<kGeneral>()[static_cast<std::size_t>(simd_of(kWidth))];
      if (mask != kAllLanes || !kQuick(context, op)) kOwnBackend(context, op, mask);
    }
  };

  static constexpr exec::Handlers kHandlers = by_width<Kernel>();
};

}  // namespace warpsim::isa
