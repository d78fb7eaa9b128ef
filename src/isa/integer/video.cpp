#include "isa/integer/video.h"

#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

enum class Operation : u8 {
  kAdd,
  kSubtract,
  kDifference,
  kLeast,
  kMost,
  kAverage,
  kShiftLeft,
  kShiftRight,
  kCompare
};
enum class Second : u8 { kAdd, kLeast, kMost, kNone };

// A micro-op's mode.
struct Video {
  Operation operation;
  Second second : 2;
  u8 relation : 3;  // a bit each for less, equal and greater
  u8 parts : 3;     // of a word
  u8 scale;
  bool signed_result : 1;
  bool signed_a : 1;
  bool signed_b : 1;
  bool saturates : 1;
  bool wraps : 1;
  bool plus_one : 1;
};

// A scalar's selector is the index of its part under these. A packed source's has three bits for
// the index of each part, and a packed result's one bit for each part that is written.
constexpr u32 kByte = 4;
constexpr u32 kHalfWord = 8;
constexpr u32 kNegated = 16;

Mode selector_at(u64 selectors, u32 position) {
  return {static_cast<u16>(selectors >> 16 * position)};
}
u32 width_of(Mode selector) { return selector.has(kByte) ? 8 : selector.has(kHalfWord) ? 16 : 32; }

s64 field(u64 bits, u32 index, u32 width, bool is_signed) {
  const u64 top = bits >> index * width << (64 - width);
  return is_signed ? static_cast<s64>(top) >> (64 - width) : static_cast<s64>(top >> (64 - width));
}

s64 selected(u32 word, Mode selector, bool is_signed) {
  return field(word, selector.bits % 4, width_of(selector), is_signed);
}

u32 merged(u32 word, s64 value, u32 index, u32 width) {
  const u64 mask = ((u64{1} << width) - 1) << index * width;
  return (word & ~mask) | (static_cast<u64>(value) << index * width & mask);
}

s64 clamped(s64 value, u32 width, bool is_signed) {
  const s64 span = s64{1} << (is_signed ? width - 1 : width);
  return std::clamp(value, is_signed ? -span : 0, span - 1);
}

s64 operate(const Video& v, s64 a, s64 b) {
  const s64 count = v.wraps ? b & 31 : std::min<s64>(b, 32);
  switch (v.operation) {
    case Operation::kAdd:
      return a + b;
    case Operation::kSubtract:
      return a - b;
    case Operation::kDifference:
      return std::abs(a - b);
    case Operation::kLeast:
      return std::min(a, b);
    case Operation::kMost:
      return std::max(a, b);
    case Operation::kAverage:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::kShiftLeft:
      return a << count;
    case Operation::kShiftRight:
      return a >> count;
    default:
      return v.relation >> (a < b ? 0 : a == b ? 1 : 2) & 1;
  }
}

// No GPU since Pascal has the scalar instructions, and the assembler's stand-ins stray from the
// manual when they saturate, compare with c or merge. These functions follow what an H100 gives.
s64 saturated(const Video& v, s64 value, u32 width) {
  if (v.operation == Operation::kShiftLeft) value = field(value, 0, 34, true);
  if (v.operation >= Operation::kShiftLeft) return clamped(value, 32, v.signed_result);
  if (width == 32) return v.signed_result ? clamped(value, 32, true) : std::max<s64>(value, 0);
  const s64 most = clamped(s64{1} << width, width, v.signed_result);
  return value < 0 ? most : std::min(value, most);
}

u32 scalar(const Video& v, u32 a, u32 b, u32 c, u64 selectors) {
  const Mode place = selector_at(selectors, 0);
  const u32 width = width_of(place);
  s64 value = operate(v, selected(a, selector_at(selectors, 1), v.signed_a),
                      selected(b, selector_at(selectors, 2), v.signed_b));
  if (v.saturates) value = saturated(v, value, width);
  if (v.second == Second::kAdd) return value + c;
  if (v.second == Second::kNone) {
    const u32 index = place.bits % 4;
    return merged(c, width == 16 ? value >> 16 * index : value, index, width);
  }
  if (v.operation <= Operation::kSubtract) value = static_cast<s32>(value);
  const bool is_signed = v.operation == Operation::kCompare ? v.signed_a : v.signed_result;
  const bool is_less = is_signed ? value < static_cast<s32>(c) : static_cast<u64>(value) < c;
  return is_less == (v.second == Second::kLeast) ? static_cast<u32>(value) : c;
}

u32 multiply_add(const Video& v, u32 a, u32 b, u32 c, u64 selectors) {
  const Mode first = selector_at(selectors, 1);
  const Mode second = selector_at(selectors, 2);
  const bool negates_product = first.has(kNegated) != second.has(kNegated);
  const bool negates_addend = selector_at(selectors, 3).has(kNegated);
  const bool is_signed = v.signed_a || v.signed_b || negates_product || negates_addend;
  // Whole words count as signed, whatever their type.
  const s64 product = s64{static_cast<s32>(selected(a, first, v.signed_a))} *
                      static_cast<s32>(selected(b, second, v.signed_b));
  const s64 addend = static_cast<s32>(c);
  const s64 sum = (negates_product ? -product : product) + (negates_addend ? -addend : addend) +
                  (v.plus_one ? 1 : 0);
  const s64 value = is_signed ? sum >> v.scale : static_cast<s64>(static_cast<u64>(sum) >> v.scale);
  return v.saturates ? clamped(value, 32, is_signed) : value;
}

u32 packed(const Video& v, u32 a, u32 b, u32 c, u64 selectors) {
  const u32 width = 32 / v.parts;
  for (u32 i = 0; i < v.parts; ++i) {
    if (!selector_at(selectors, 0).has(1U << i)) continue;
    const auto part = [&](u32 position, bool is_signed) {
      const u32 index = (selector_at(selectors, position).bits >> 3 * i) % 8;
      return field(u64{b} << 32 | a, index, width, is_signed);
    };
    s64 value = operate(v, part(1, v.signed_a), part(2, v.signed_b));
    if (v.saturates) value = clamped(value, width, v.signed_result);
    c = v.second == Second::kAdd ? c + value : merged(c, value, i, width);
  }
  return c;
}

// The hardware has only the differences of bytes; the assembler spells out the rest.
Cost cost_of(const Video& v) {
  const bool is_unsigned = !v.signed_a && !v.signed_b && !v.saturates;
  if (v.parts == 4 && v.operation == Operation::kDifference && is_unsigned) return Unit::kInteger;
  const Cost selection = Cost(Unit::kInteger).beside(Unit::kInteger);
  if (v.parts == 1) return selection.then(Unit::kInteger, v.saturates ? 4 : 2);
  if (v.operation <= Operation::kSubtract && !v.saturates) return selection.then(Unit::kInteger, 3);
  return selection.then(Unit::kInteger, 4)
      .beside(Unit::kInteger, 4 * v.parts)
      .beside(Unit::kAdd, v.parts);
}

Video video_of(const Modifiers& modifiers, Operation operation, u8 parts) {
  const std::vector<std::string_view> types = modifiers.types();
  const auto is_signed = [&](std::size_t from_last) {
    return from_last < types.size() && types[types.size() - 1 - from_last] == "s32";
  };
  Video v{};
  v.operation = operation;
  v.second = static_cast<Second>(modifiers.choice({"add", "min", "max"}));
  v.relation = 1 + modifiers.choice({"lt", "eq", "le", "gt", "ne", "ge"});
  v.parts = parts;
  v.scale = modifiers.has("shr7") ? 7 : modifiers.has("shr15") ? 15 : 0;
  v.signed_result = is_signed(2);
  v.signed_a = is_signed(1);
  v.signed_b = is_signed(0);
  v.saturates = modifiers.has("sat");
  v.wraps = modifiers.has("wrap");
  v.plus_one = modifiers.has("po");
  return v;
}

template <auto kFunction>
Semantics bind(const Video& v) {
  Semantics semantics = per_lane([](Mode mode, u32 a, u32 b, u32 c, u64 selectors) {
    return kFunction(std::bit_cast<Video>(mode.bits), a, b, c, selectors);
  });
  semantics.slots.pop_back();
  return std::move(semantics).with_mode(std::bit_cast<u32>(v)).costing(cost_of(v));
}

void add(Table& table, const std::string& pattern, Operation operation, u8 parts) {
  table.add(pattern, [=](const Modifiers& modifiers) {
    const Video v = video_of(modifiers, operation, parts);
    if (parts != 1) return bind<packed>(v);
    Semantics semantics = bind<scalar>(v);
    if (v.second == Second::kNone) semantics.slots.back().default_bits = 0;
    return semantics;
  });
}

const Family kVideo{[](Table& table) {
  const std::string two = "(.u32|.s32)(.u32|.s32)";
  const std::string three = two + "(.u32|.s32)";
  const std::string second = "{.add|.min|.max}";
  const std::string relations = "(.eq|.ne|.lt|.le|.gt|.ge)";
  const std::string names[] = {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vavrg"};
  for (size_t i = 0; i < std::size(names); ++i) {
    const auto operation = static_cast<Operation>(i);
    if (operation != Operation::kAverage)
      add(table, fmt::format("{}{}{{.sat}}{}", names[i], three, second), operation, 1);
    for (const u8 parts : {2, 4})
      add(table, fmt::format("{}{}{}{{.sat|.add}}", names[i], parts, three), operation, parts);
  }
  const std::string shift = two + ".u32{.sat}(.clamp|.wrap)" + second;
  add(table, "vshl" + shift, Operation::kShiftLeft, 1);
  add(table, "vshr" + shift, Operation::kShiftRight, 1);
  add(table, "vset" + two + relations + second, Operation::kCompare, 1);
  add(table, "vset2" + two + relations + "{.add}", Operation::kCompare, 2);
  add(table, "vset4" + two + relations + "{.add}", Operation::kCompare, 4);
  table.add("vmad" + three + "{.po}{.sat}{.shr7|.shr15}", [](const Modifiers& modifiers) {
    const Video v = video_of(modifiers, Operation::kAdd, 1);
    return bind<multiply_add>(v).costing(cost_of(v).then(Unit::kMultiplyWide));
  });
}};

// Nothing if a digit is out of range.
std::optional<u32> packed_selector(u32 parts, u32 position, std::string_view digits) {
  if (digits.empty()) {
    digits = position == 2 ? (parts == 2 ? "32" : "7654") : (parts == 2 ? "10" : "3210");
  }
  if (position != 0 && digits.size() != parts) return std::nullopt;
  u32 bits = 0;
  for (const char digit : digits) {
    const auto index = static_cast<u32>(digit - '0');
    if (index >= (position == 0 ? parts : 2 * parts)) return std::nullopt;
    bits = position == 0 ? bits | 1U << index : bits << 3 | index;
  }
  return bits;
}

std::optional<u32> selector_of(std::string_view name, u32 position, std::string_view suffix) {
  const bool is_packed = name.ends_with('2') || name.ends_with('4');
  if (suffix.empty() && (!is_packed || position > 2)) return 0;
  if (position > 2 || suffix.size() == 1 || (position == 0 && name == "vmad")) return std::nullopt;
  if (is_packed) {
    if (!suffix.empty() && suffix[0] != (name.ends_with('2') ? 'h' : 'b')) return std::nullopt;
    return packed_selector(name.back() - '0', position, suffix.substr(suffix.empty() ? 0 : 1));
  }
  static constexpr std::string_view kParts[] = {"b0", "b1", "b2", "b3", "h0", "h1"};
  const u32 index = std::ranges::find(kParts, suffix) - kParts;
  return index < std::size(kParts) ? std::optional(kByte + index) : std::nullopt;
}

}  // namespace

bool is_video(std::string_view instruction) {
  return instruction.starts_with('v') && !instruction.starts_with("vote");
}

u64 video_selector(std::string_view instruction, u32 position, std::string_view suffix,
                   bool is_negated) {
  const std::string_view name = instruction.substr(0, instruction.find('.'));
  const std::optional<u32> bits = selector_of(name, position, suffix);
  if (!bits)
    fail(Status::kInvalidPtx, "'.{}' is no selector for operand {} of {}", suffix, position + 1,
         name);
  if (is_negated && (name != "vmad" || position == 0))
    fail(Status::kInvalidPtx, "operand {} of {} cannot be negated", position + 1, name);
  return u64{*bits | (is_negated ? kNegated : 0)} << 16 * position;
}

}  // namespace warpsim::isa
