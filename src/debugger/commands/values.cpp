// The commands that show and change values.
#include "base/text.h"
#include "debugger/command.h"
#include "debugger/listing.h"
#include "debugger/values/format.h"

namespace warpsim::debugger {
namespace {

using exec::Symbols;
using enum Command::Group;

// "/x value"
std::pair<char, Expression> split_format(const std::string& arguments) {
  if (!arguments.starts_with('/'))
    return {'\0', Expression::parse(arguments.empty() ? "$" : arguments)};
  const std::string letters = arguments.substr(1, arguments.find_first_of(" \t") - 1);
  if (letters.size() != 1 || kFormats.find(letters[0]) == std::string_view::npos)
    refuse(
        "the format is one of the letters {}, not '{:.20}'; for several elements, use a[0]@8 or "
        "'x'",
        kFormats, letters);
  const std::string rest = trimmed(arguments.substr(2));
  return {letters[0], Expression::parse(rest.empty() ? "$" : rest)};
}

// In rows of eight. A lane that is elsewhere in the code has brackets, and one without a value a
// dash.
void show_lanes(Session& session, std::string_view title, char format,
                const std::function<Value(View&)>& find) {
  const View focus = session.thread();
  std::vector<std::string> cells;
  std::optional<Error> refusal;
  std::size_t width = 0;
  const u64 threads = focus.resident().launch.grid.launch.block.volume();
  for (u32 lane = 0; lane < kWarpSize && focus.id().with_lane(lane).thread < threads; ++lane) {
    std::string& cell = cells.emplace_back("-");
    try {
      View view = session.view_of(focus.id().with_lane(lane), session.process->level);
      const std::string text = view.companions() == 0 && lane != focus.id().lane()
                                   ? "-"
                                   : formatted(find(view), view, format);
      cell = view.companions() == focus.companions() || text == "-" ? text : '(' + text + ')';
    } catch (const Error& error) {
      if (lane == focus.id().lane()) refusal = error;
    }
    width = std::max(width, cell.size());
  }
  if (std::ranges::count(cells, cells[0]) == std::ssize(cells)) {
    if (refusal) throw Error(*refusal);
    return session.say("{} = {} in all lanes", title, cells[0]);
  }
  session.say("{} =", title);
  const u32 per_row = width > 24 ? 1 : width > 11 ? 4 : 8;
  for (u32 first = 0; first < cells.size(); first += per_row) {
    std::string row;
    for (u32 lane = first; lane < std::min<u64>(first + per_row, cells.size()); ++lane)
      row += fmt::format(" {:>{}}", cells[lane], width);
    session.say("  lane {:>2}:{}", first, row);
  }
}

void lanes(Session& session, const std::string& arguments) {
  const auto [format, expression] = split_format(arguments);
  if (expression.assigns()) refuse("'lanes' cannot change a value");
  show_lanes(session, trimmed(arguments.substr(format == 0 ? 0 : 2)), format,
             [&expression = expression](View& view) { return expression.evaluate(view); });
}

void print(Session& session, const std::string& arguments) {
  const auto [format, expression] = split_format(arguments);
  if (expression.kind == Expression::Kind::kName && session.process != nullptr &&
      session.process->focus) {
    View view = session.thread();
    const bool is_register =
        expression.text.starts_with('%') ||
        (expression.text.starts_with('$') &&
         view.code().find_register(expression.text, view.frame().op) != nullptr);
    if (is_register) return lanes(session, arguments);
  }
  const std::unique_ptr<Environment> environment = session.environment();
  const Value value = expression.evaluate(*environment);
  std::string text = formatted(value, *environment, format);
  const Type& type = *value.type;
  if (type.kind == Type::Kind::kPointer && format == 0) {
    const std::string place = environment->place_of(environment->integer_of(value));
    text = fmt::format("({}) {}{}{}", type.text(), text, place.empty() ? "" : ", ", place);
  } else if (value.address && type.bytes != 0) {
    // Such memory can be read, here as on hardware, but it is not the program's.
    const std::string place = environment->place_of(
        *value.address + type.bytes -
        std::min(type.bytes, type.element == nullptr ? type.bytes : type.element->bytes));
    if (place.find(" past the end ") != std::string::npos || place.starts_with("in no "))
      text += ", " + place;
  }
  constexpr u64 kLargestCopy = 4096;
  const bool is_copied = type.bytes != 0 && type.bytes <= kLargestCopy;
  session.history.push_back(is_copied ? Value{&type, environment->contents_of(value)} : value);
  session.say("${} = {}", session.history.size(), text);
}

void set(Session& session, const std::string& arguments) {
  const std::string first = arguments.substr(0, arguments.find(' '));
  // Scripts for gdb often start so, and this debugger neither pages nor asks.
  if (arguments == "pagination off" || arguments == "confirm off" ||
      arguments == "breakpoint pending on")
    return;
  if (arguments.find('=') == std::string::npos)
    refuse("'set' takes an assignment, such as: set var i = 5");
  const Expression expression = Expression::parse(
      first == "var" || first == "variable" ? arguments.substr(first.size()) : arguments);
  if (!expression.assigns()) refuse("'set' takes an assignment, such as: set var i = 5");
  static_cast<void>(expression.evaluate(*session.environment()));
}

void show_type(Session& session, const std::string& arguments) {
  const std::unique_ptr<Environment> environment = session.environment();
  const Expression expression = Expression::parse(arguments);
  const Type* type = nullptr;
  try {
    type = &expression.type(*environment);
  } catch (const Error& error) {
    // It may be a bare name of a type.
    try {
      type = &environment->find_type(arguments);
    } catch (const Error&) {
      throw error;
    }
  }
  session.say("type = {}", type->text());
  for (const Type::Member& member : type->members)
    session.say("  {:>4}  {} {}", member.offset, member.type->text(), member.name);
  for (const auto& [number, name] : type->enumerators) session.say("  {:>4}  {}", number, name);
}

void display(Session& session, const std::string& arguments) {
  std::vector<std::string>& displays = session.table.displays;
  if (!arguments.empty()) {
    if (split_format(arguments).second.assigns()) refuse("'display' cannot change a value");
    displays.push_back(arguments);
  }
  if (session.process == nullptr) return;
  View view = session.view();
  for (std::size_t index = arguments.empty() ? 0 : displays.size() - 1; index < displays.size();
       ++index) {
    if (displays[index].empty()) continue;
    const auto [format, expression] = split_format(displays[index]);
    session.say("{}: {} = {}", index + 1, displays[index],
                formatted([&, &shown = expression] { return shown.evaluate(view); }, view, format));
  }
}

void undisplay(Session& session, const std::string& arguments) {
  std::vector<std::string>& displays = session.table.displays;
  if (arguments.empty()) displays.clear();
  for (const std::string& word : split(arguments, ' ')) {
    const u64 index = count_in(word, "undisplay") - 1;
    if (index >= displays.size() || displays[index].empty()) refuse("there is no display {}", word);
    displays[index].clear();
  }
}

template <bool kParameters>
void show_variables(Session& session, const std::string& /*arguments*/) {
  View view = session.thread();
  const std::size_t before = session.out.size();
  for (const Variable* variable : view.variables()) {
    if (variable->is_parameter == kParameters)
      session.say("{} = {}", variable->name,
                  formatted([&] { return view.value_of(*variable); }, view));
  }
  if (view.frame().scope != nullptr) {
    if (session.out.size() == before) session.say("There are none.");
    return;
  }
  if (!kParameters)
    refuse("variables have names only with nvcc -G; 'info registers' shows the registers");
  const Symbols::Function& function =
      view.code().symbols.functions[view.code().places[view.frame().op].function];
  std::map<u64, std::string> by_offset;
  for (const auto& [name, variable] : function.variables) {
    if (!name.starts_with(function.name + "_param_")) continue;
    const Value value = view.value_of(variable);
    by_offset[variable.address] =
        fmt::format("{} = {}", name.substr(function.name.size() + 1),
                    formatted(value, view, value.type == &builtin("u64") ? 'x' : 0));
  }
  for (const auto& [offset, line] : by_offset) session.say("{}", line);
}

void show_registers(Session& session, const std::string& arguments) {
  View focus = session.thread();
  const CodeMap& code = focus.code();
  for (const std::string& word : split(arguments, ' ')) {
    const bool is_marked = word.starts_with('%') || word.starts_with('$') ||
                           code.find_register(word, focus.frame().op) != nullptr;
    const std::string name = is_marked ? word : '$' + word;
    show_lanes(session, word, 0, [&name](View& view) { return view.find(name); });
  }
  if (!arguments.empty()) return;
  const std::size_t before = session.out.size();
  for (const Symbols::Register& named : code.registers_of(code.places[focus.frame().op].function)) {
    try {
      const Value value = focus.value_of(named);
      session.say("{:<10} {:<20} {}", named.name, formatted(value, focus, 'x'),
                  formatted(value, focus));
    } catch (const NoValue& absence) {
      if (absence.reason == NoValue::kGone) throw;
    }
  }
  if (session.out.size() == before) session.say("No register has been set yet.");
}

const Command kPrint{
    kData, "print", "p", "[/F] EXPR", "Shows the thread's value, or a register in all lanes",
    print};
const Command kLanes{kData, "lanes", "", "[/F] EXPR", "Shows a value in each lane of the warp",
                     lanes};
const Command kSet{kData, "set", "", "var EXPR = EXPR", "Changes memory, a register or a variable",
                   set};
const Command kType{
    kData,    "ptype", "whatis", "EXPR", "Shows a type, with its members and their offsets",
    show_type};
const Command kDisplay{kData, "display", "", "[/F] [EXPR]", "Shows a value at every stop", display};
const Command kUndisplay{kData,    "undisplay", "", "[N...]", "Removes these displays, or all",
                         undisplay};
const Command kLocals{
    kData, "info locals", "info l", "", "Shows the variables in scope", show_variables<false>};
const Command kArguments{
    kData, "info args", "", "", "Shows the function's parameters", show_variables<true>};
const Command kRegisters{kData,
                         "info registers",
                         "info r",
                         "[NAME...]",
                         "Shows the thread's registers, or these in all lanes",
                         show_registers};

}  // namespace
}  // namespace warpsim::debugger
