// `x`, which shows memory in a format or by its type.
#include "base/text.h"
#include "debugger/command.h"
#include "debugger/session.h"
#include "debugger/values/format.h"

namespace warpsim::debugger {
namespace {

constexpr std::string_view kUnits = "bhwg";
constexpr u64 kMostElements = 65536;

struct Layout {
  u64 count = 1;
  char format = 0;
  u64 unit = 0;  // in bytes
};

// "8fw"
Layout layout_of(const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  Layout layout{digits == 0 ? 1 : count_in(text.substr(0, digits), "x")};
  if (layout.count - 1 >= kMostElements) refuse("'x' shows from 1 to {} elements", kMostElements);
  for (const char letter : text.substr(digits)) {
    if (const std::size_t unit = kUnits.find(letter); unit != std::string_view::npos) {
      layout.unit = u64{1} << unit;
    } else if (letter == 's' || kFormats.find(letter) != std::string_view::npos) {
      layout.format = letter;
    } else {
      refuse("'x' takes a count, a format of {}s and a size of {}, not '{}'", kFormats, kUnits,
             letter);
    }
  }
  return layout;
}

// What the pointer points to, unless the letters ask for another size.
const Type& element_of(const Layout& layout, const Type& pointer) {
  const Type* element = pointer.element;
  while (element != nullptr && element->kind == Type::Kind::kArray) element = element->element;
  const u64 unit = layout.unit != 0       ? layout.unit
                   : layout.format == 'c' ? 1
                   : layout.format == 'a' ? 8
                                          : 0;
  const bool suits = element != nullptr && element->bytes != 0 &&
                     (unit == 0 || unit == element->bytes) &&
                     (layout.format == 0 ||
                      (element->is_scalar() && (layout.format != 'f' || element->is_real())));
  return suits ? *element : builtin(fmt::format("u{}", unit == 0 ? 32 : 8 * unit));
}

void examine(Session& session, const std::string& arguments) {
  std::string letters =
      arguments.starts_with('/') ? arguments.substr(0, arguments.find_first_of(" \t")) : "";
  const std::string expression = trimmed(arguments.substr(letters.size()));
  if (expression.empty() && !session.examined) refuse("'x' takes an address, as in: x/8f out");
  if (arguments.empty()) letters = session.examined->letters;
  const Layout layout = layout_of(letters.empty() ? "" : letters.substr(1));
  const std::unique_ptr<Environment> memory = session.environment();
  const Value pointer =
      expression.empty() ? session.examined->next : Expression::parse(expression).evaluate(*memory);
  u64 address = memory->integer_of(pointer);
  const Type& element = element_of(layout, *pointer.type);
  const bool is_untyped = pointer.type->element == nullptr || pointer.type->element->bytes == 0;
  const char format = layout.format == 0 && is_untyped ? 'x' : layout.format;
  const u64 per_row = !element.is_scalar() || format == 's' ? 1 : element.bytes <= 2 ? 8 : 4;
  for (u64 index = 0; index < layout.count; index += per_row) {
    std::string row = fmt::format("{:#x}:", address);
    for (u64 column = 0; column < std::min(per_row, layout.count - index); ++column) {
      u64 length = element.bytes;
      row += '\t' + (format == 's' ? string_at(address, *memory, length)
                                   : formatted(Value::at(element, address), *memory, format));
      address += length;
    }
    session.say("{}", row);
  }
  session.examined = {
      letters,
      Value::of_integer(is_untyped ? builtin("u64") : pointer.type->element->pointer(), address)};
}

const Command kExamine{Command::Group::kData,
                       "x",
                       "",
                       "[/NFU] ADDRESS",
                       "Shows N elements of memory, by type or in a format",
                       examine};

}  // namespace
}  // namespace warpsim::debugger
