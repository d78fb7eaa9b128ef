// The functions that the driver provides to kernels, such as printf, assert and malloc. Each is a
// row named `service.NAME`, whose operands are the function's result and parameters.
#include <cstdio>

#include "base/text.h"
#include "exec/block.h"
#include "isa/memory/updates.h"

namespace warpsim::isa {
namespace {

constexpr std::size_t kLongestText = kMiB;
constexpr std::string_view kReals = "fFeEgGaA";

// One thread's view of memory.
class ThreadMemory {
 public:
  ThreadMemory(Context& context, const MicroOp& op, u32 lane)
      : context_(context), op_(op), lane_(lane) {}

  template <class T>
  [[nodiscard]] T read(u64 address) const {
    T value;
    exec::read_for_lane(context_, op_, lane_, address, &value, sizeof value);
    return value;
  }

  [[nodiscard]] std::string text(u64 address) const {
    if (address == 0) return "(null)";
    std::string text;
    while (const char letter = text.size() < kLongestText ? read<char>(address++) : '\0')
      text += letter;
    return text;
  }

 private:
  Context& context_;
  const MicroOp& op_;
  u32 lane_;
};

bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

// On hardware too, the host's C library does the formatting.
template <class T>
std::string printed(const std::string& form, T value) {
  const int length = std::snprintf(nullptr, 0, form.c_str(), value);
  std::string text(std::clamp<s64>(length, 0, kLongestText), '\0');
  std::snprintf(text.data(), text.size() + 1, form.c_str(), value);
  return text;
}

class Formatter {
 public:
  Formatter(const ThreadMemory& memory, u64 arguments) : memory_(memory), arguments_(arguments) {}

  std::string format(std::string_view rest) {
    std::string text;
    while (!rest.empty()) {
      const std::size_t start = std::min(rest.find('%'), rest.size());
      const std::size_t end = rest.find_first_not_of("-+ #0123456789.*vhlLzjt", start + 1);
      if (end == std::string_view::npos) return text.append(rest);
      text.append(rest.substr(0, start))
          .append(convert(rest.substr(start, end - start), rest[end]));
      rest.remove_prefix(end + 1);
    }
    return text;
  }

  [[nodiscard]] u32 arguments_used() const { return used_; }

 private:
  // Returns the next argument's address. Each is aligned to its size, from the first one on.
  u64 skip(u64 bytes) {
    ++used_;
    offset_ = round_up(offset_, bytes) + bytes;
    return arguments_ + offset_ - bytes;
  }

  template <class T>
  T take() {
    return memory_.read<T>(skip(sizeof(T)));
  }

  // OpenCL's, such as %v4hlf. `size` is the count, and then hh, h, hl or l.
  std::string convert_vector(const std::string& form, std::string_view size, char letter) {
    const std::size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
    const u32 count = std::clamp(parse_number<u32>(size.substr(0, digits)).value_or(1), 1U, 16U);
    size.remove_prefix(digits);
    const u64 bytes = size == "hh" ? 1 : size == "h" ? 2 : size == "l" ? 8 : 4;
    const u64 unused = 64 - 8 * bytes;
    u64 address = skip(bytes * std::bit_ceil(count));
    std::vector<std::string> elements;
    while (elements.size() < count && (is_among(letter, kReals) || is_among(letter, "diuoxX"))) {
      u64 bits = 0;
      for (u64 i = 0; i < bytes; ++i) bits |= u64{memory_.read<u8>(address++)} << 8 * i;
      if (is_among(letter, "di")) bits = static_cast<s64>(bits << unused) >> unused;
      const f64 real = bytes == 8 ? from_stored<f64>(bits) : from_stored<f32>(bits);
      elements.push_back(is_among(letter, kReals) ? printed(form + letter, real)
                                                  : printed(form + 'l' + letter, bits));
    }
    return joined(elements, ",");
  }

  // `flags` runs from the % to just before the conversion's letter.
  std::string convert(std::string_view flags, char letter) {
    if (letter == '%') return "%";
    const std::size_t size_start = std::min(flags.find_first_of("vhlLzjt"), flags.size());
    const std::string_view size = flags.substr(size_start);
    std::string form;
    for (const char flag : flags.substr(0, size_start))
      form += flag == '*' ? std::to_string(take<s32>()) : std::string(1, flag);
    if (size.starts_with('v')) return convert_vector(form, size.substr(1), letter);
    if (is_among(letter, kReals)) return printed(form + letter, take<f64>());
    if (letter == 's') return printed(form + letter, memory_.text(take<u64>()).c_str());
    if (letter == 'p')
      return printed(form + letter, static_cast<void*>(exec::host_pointer(take<u64>())));
    if (letter == 'c') return printed(form + letter, take<s32>());
    if (!is_among(letter, "diuoxX")) return std::string(flags) + letter;
    if (size.find_first_not_of('h') != std::string_view::npos)
      return printed(form + 'l' + letter, take<s64>());
    return printed(form.append(size.substr(0, 2)) + letter, take<s32>());
  }

  const ThreadMemory& memory_;
  u64 arguments_;
  u64 offset_ = 0;
  u32 used_ = 0;
};

void say(const Context& context, bool is_error, std::string text) {
  const std::scoped_lock lock(context.grid->services);
  context.grid->messages.push_back({context.clock->now(*context.warp), context.block->sm(),
                                    context.block->index(), is_error, std::move(text)});
}

void print(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask)) {
    const ThreadMemory memory(context, op, lane);
    const u64 format = Reader<u64>(context, op, 0)[lane];
    Formatter formatter(memory, Reader<u64>(context, op, 1)[lane]);
    if (format != 0) say(context, false, formatter.format(memory.text(format)));
    write_lane<s32>(context, op.result(), lane,
                    format == 0 ? -1 : static_cast<s32>(formatter.arguments_used()));
  }
}

void fail_assertion(Context& context, const MicroOp& op, LaneMask mask) {
  const Dim3 block = context.block->id();
  for (const u32 lane : SetBits(mask)) {
    const ThreadMemory memory(context, op, lane);
    const auto text = [&](u32 index) { return memory.text(Reader<u64>(context, op, index)[lane]); };
    const Dim3 thread =
        context.grid->launch.block.point(u64{context.warp->index()} * kWarpSize + lane);
    say(context, true,
        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                    text(1), Reader<u32>(context, op, 2)[lane], text(3), block.x, block.y, block.z,
                    thread.x, thread.y, thread.z, text(0)));
  }
  context.fault(Status::kAssertion, op, std::countr_zero(mask), "an assertion failed");
}

// An alignment of 0 is the heap's own. For a larger one, the result lies inside a larger block.
u64 allocate(exec::Heap& heap, u64 bytes, u64 alignment) {
  if (alignment == 0) return heap.allocate(bytes);
  if (!std::has_single_bit(alignment) || bytes + alignment < bytes) return 0;
  return round_up(heap.allocate(bytes + alignment), alignment);
}

// All SMs share the heap, so it is used in order, like an atomic.
void use_heap(Context& context, const MicroOp& op, LaneMask mask) {
  exec::OrderedUpdate update{};
  read_widened(context, op.source(), update.operands);
  if (op.source_count > 1) read_widened(context, op.source(1), update.comparands);
  update.lanes = mask;
  update.service = context.grid->launch.heap;
  if (op.result_count != 0) update.results = context.lanes<u64>(op.result());
  update.apply = [](const exec::OrderedUpdate& request) {
    auto& heap = *static_cast<exec::Heap*>(request.service);
    for (const u32 lane : SetBits(request.lanes)) {
      if (request.results == nullptr) {
        heap.release(request.operands[lane]);
      } else {
        static_cast<u64*>(request.results)[lane] =
            allocate(heap, request.operands[lane], request.comparands[lane]);
      }
    }
  };
  submit_update(context, update);
}

// The handle of a graph's condition is the address of its value.
void set_condition(Context& context, const MicroOp& op, LaneMask mask) {
  Lanes<u64> addresses;
  exec::load_addresses(context, op, addresses);
  Lanes<u64> values;
  read_widened(context, op.source(1), values);
  exec::Trace* const trace = std::exchange(context.trace, nullptr);
  exec::resolve(context, op, {Space::kGlobal, sizeof(u32), exec::Intent::kUpdate}, mask, addresses);
  context.trace = trace;
  constexpr auto kReplace = [](u32, u32 value, u32) { return value; };
  submit_update(context, {.addresses = addresses,
                          .operands = values,
                          .apply = apply_update<u32, decltype(kReplace)>,
                          .lanes = mask});
}

const Family kServices{[](Table& table) {
  // The driver's code for these is not known; each is charged as one fence.
  const auto add = [&table](const std::string& name, exec::Handler handler,
                            std::vector<Slot> slots) {
    table.add("service." + name, Unit::kFence,
              {.handlers = exec::scalar(handler),
               .slots = std::move(slots),
               .flow = Flow::kOrdered,
               .effect = Effect::kOrders});
  };
  const Slot pointer = source(Type::kWide);
  add("vprintf", print, {result(Type::kSigned), pointer, pointer});
  add("__assertfail", fail_assertion,
      {pointer, pointer, source(Type::kUnsigned), pointer, pointer});
  add("malloc", use_heap, {result(Type::kWide), pointer});
  add("__cuda_syscall_aligned_malloc", use_heap, {result(Type::kWide), pointer, pointer});
  add("free", use_heap, {pointer});
  add("cudaGraphSetConditional", set_condition, {pointer, source(Type::kUnsigned)});
}};

}  // namespace
}  // namespace warpsim::isa
