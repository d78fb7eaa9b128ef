#include "debugger/values/format.h"

#include <cctype>
#include <cstring>

#include "base/text.h"

namespace warpsim::debugger {
namespace {

using Kind = Type::Kind;

constexpr u64 kMostElements = 200;  // of one value, as in gdb
constexpr u64 kLeastRepeats = 10;
constexpr u32 kDeepest = 20;

std::string escaped(char letter) {
  const auto code = static_cast<u8>(letter);
  if (letter == '\n') return "\\n";
  if (letter == '"' || letter == '\\') return {'\\', letter};
  return code >= ' ' && code <= '~' ? std::string(1, letter) : fmt::format("\\{:03o}", code);
}

class Formatter {
 public:
  Formatter(Environment& environment, char format) : environment_(environment), format_(format) {}

  std::string any(const Value& given, u32 depth) {
    const Value value = environment_.referent_of(given);
    if (value.type->kind == Kind::kVoid) return "void";
    if (value.type->is_scalar()) {
      ++elements_;
      return scalar(value);
    }
    if (depth == kDeepest || elements_ >= kMostElements) return "{...}";
    return value.type->kind == Kind::kArray ? array(value, depth) : record(value, depth);
  }

 private:
  std::string array(const Value& value, u32 depth) {
    const Type& element = *value.type->element;
    const u64 count = value.type->count;
    if (count == 0) return value.address ? fmt::format("{:#x}", *value.address) : "{}";
    const auto at = [&](u64 index) { return part_of(value, element, index * element.bytes); };
    std::vector<std::string> items;
    u64 index = 0;
    while (index < count && elements_ < kMostElements && items.size() < kMostElements) {
      const std::string first = environment_.contents_of(at(index));
      u64 repeats = 1;
      while (index + repeats < count && !first.empty() &&
             environment_.contents_of(at(index + repeats)) == first)
        ++repeats;
      items.push_back(any(at(index), depth + 1));
      if (repeats >= kLeastRepeats) items.back() += fmt::format(" <repeats {} times>", repeats);
      index += repeats >= kLeastRepeats ? repeats : 1;
    }
    return fmt::format("{{{}{}}}", joined(items, ", "), index < count ? "..." : "");
  }

  std::string record(const Value& value, u32 depth) {
    std::vector<std::string> items;
    for (const Type::Member& member : value.type->members) {
      const std::string name = member.name.empty() ? '<' + member.type->text() + '>' : member.name;
      items.push_back(name + " = " + any(environment_.member_of(value, member), depth + 1));
    }
    return '{' + joined(items, ", ") + '}';
  }

  std::string scalar(const Value& value) {
    const Type& type = *value.type;
    const std::string bytes = environment_.contents_of(value);
    u128 bits = 0;
    std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
    const u32 unused = 8 * (sizeof bits - std::clamp<u64>(type.bytes, 1, sizeof bits));
    const s128 with_sign = static_cast<s128>(bits << unused) >> unused;
    switch (format_ != 0 ? format_ : natural_format(type)) {
      case 'x':
      case 'a':
        return fmt::format("{:#x}", bits);
      case 'd':
        return fmt::format("{}", with_sign);
      case 'o':
        return fmt::format("{:#o}", bits);
      case 't':
        return fmt::format("{:b}", bits);
      case 'c':
        return fmt::format("{} '{}'", with_sign, escaped(static_cast<char>(bits)));
      case 'f':
        return real(
            {type.is_real() ? &type : find_builtin(fmt::format("f{}", 8 * type.bytes)), bytes});
      case 'b':
        return bits != 0 ? "true" : "false";
      case 'e':
        if (const auto named = type.enumerators.find(static_cast<s64>(with_sign));
            named != type.enumerators.end())
          return named->second;
        return fmt::format("{}", with_sign);
      default:
        return fmt::format("{}", bits);
    }
  }

  static char natural_format(const Type& type) {
    if (!type.enumerators.empty()) return 'e';
    if (type.is_real()) return 'f';
    if (type.kind == Kind::kSigned) return type.name == "char" ? 'c' : 'd';
    return type.kind == Kind::kPointer ? 'a' : type.kind == Kind::kBool ? 'b' : 'u';
  }

  std::string real(const Value& value) {
    if (value.type == nullptr) refuse("a real number has 2, 4 or 8 bytes");
    const f64 number = environment_.real_of(value);
    if (value.type->bytes == 2) return fmt::format("{:.5g}", number);
    return value.type->bytes == 4 ? fmt::format("{}", static_cast<f32>(number))
                                  : fmt::format("{}", number);
  }

  Environment& environment_;
  const char format_;
  u64 elements_ = 0;
};

}  // namespace

std::string formatted(const Value& value, Environment& environment, char format) {
  return Formatter(environment, format).any(value, 0);
}

std::string formatted(const std::function<Value()>& find, Environment& environment, char format) {
  try {
    return formatted(find(), environment, format);
  } catch (const NoValue& absence) {
    return fmt::format("<{}>", absence.reason);
  } catch (const Error& error) {
    return fmt::format("<{}>", error.what());
  }
}

std::string string_at(u64 address, Environment& environment, u64& length) {
  std::string text = "\"";
  for (length = 0; length < kMostElements;) {
    const char letter = environment.read(address + length++, 1)[0];
    if (letter == 0) return text + '"';
    text += escaped(letter);
  }
  return text + "\"...";
}

}  // namespace warpsim::debugger
