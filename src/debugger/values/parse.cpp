// Reads an expression by precedence climbing. It has no scanner, since `%` and `(` mean different
// things before and after an operand.
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "debugger/values/expression.h"

namespace warpsim::debugger {
namespace {

using Syntax = Expression::Kind;

constexpr u32 kMostOperations = 500;

struct Operator {
  std::string_view text;
  u32 precedence;
};
// Each stands before those that it starts with.
constexpr Operator kOperators[] = {{"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},
                                   {"==", 6}, {"!=", 6}, {"<<", 8}, {">>", 8}, {"<=", 7},
                                   {">=", 7}, {"<", 7},  {">", 7},  {"@", 9},  {"+", 10},
                                   {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}};

bool is_in_name(char letter) {
  return std::isalnum(static_cast<u8>(letter)) != 0 || letter == '_' || letter == '$';
}

Expression node(Syntax kind, std::string_view text, auto... operands) {
  Expression made{kind, std::string(text)};
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

std::optional<Value> integer_literal(std::string_view digits) {
  const std::string_view suffix = digits.substr(digits.find_last_not_of("ul") + 1);
  digits.remove_suffix(suffix.size());
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0b") ? 2
                   : digits.starts_with('0')  ? 8
                                              : 10;
  if (base == 16 || base == 2) digits.remove_prefix(2);
  u64 bits = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), bits, base);
  if (error != std::errc{} || end != digits.end()) return std::nullopt;
  const bool has_u = suffix.find('u') != std::string_view::npos;
  const bool is_long =
      suffix.find('l') != std::string_view::npos || bits >> (has_u || base != 10 ? 32 : 31) != 0;
  const bool is_unsigned = has_u || bits >> (is_long ? 63 : 31) != 0;
  return Value::of_integer(builtin(fmt::format("{}{}", is_unsigned ? 'u' : 's', is_long ? 64 : 32)),
                           bits);
}

std::optional<Value> real_literal(std::string_view digits) {
  if (digits.find_first_of(".e") == std::string_view::npos) return std::nullopt;
  const bool is_single = digits.ends_with('f');
  const std::optional<f64> number =
      parse_number<f64>(digits.substr(0, digits.size() - (is_single ? 1 : 0)));
  if (!number) return std::nullopt;
  return Value::of_real(builtin(is_single ? "float" : "double"), *number);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Expression whole() {
    const std::string_view start = rest_;
    if (std::optional<Expression> named = type(); named && peek() == 0) return std::move(*named);
    rest_ = start;
    Expression all = assignment();
    if (peek() != 0) reject("an operator");
    return all;
  }

 private:
  [[noreturn]] void reject(std::string_view wanted) {
    if (peek() == 0) refuse("the expression ends where {} should be", wanted);
    refuse("{} should be where the expression has '{:.40}'", wanted, rest_);
  }

  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool take(std::string_view token) {
    peek();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    count_operation();
    return true;
  }

  // This bounds the depth of the tree too.
  void count_operation() {
    if (++operations_ > kMostOperations)
      refuse("the expression has more than {} operators and brackets", kMostOperations);
  }

  void expect(std::string_view token) {
    if (!take(token)) reject(fmt::format("'{}'", token));
  }

  // Empty if none comes next.
  std::string name() {
    if (std::isdigit(static_cast<u8>(peek())) != 0) return {};
    std::size_t length = rest_.starts_with('%') ? 1 : 0;
    while (length < rest_.size() &&
           (is_in_name(rest_[length]) || rest_.substr(length).starts_with("::")))
      length += rest_[length] == ':' ? 2 : 1;
    if (length == 1 && rest_[0] == '%') return {};
    return std::string(std::exchange(rest_, rest_.substr(length)).substr(0, length));
  }

  // Only what cannot be anything else: a name of C's own types, or any before stars or an operand.
  std::optional<Expression> type() {
    std::vector<std::string> words;
    bool is_tagged = false;
    for (std::string word; !(word = name()).empty();) {
      const bool is_tag = word == "struct" || word == "enum" || word == "union" || word == "class";
      is_tagged |= is_tag;
      if (!is_tag && word != "const" && word != "volatile") words.push_back(word);
    }
    if (words.empty()) return std::nullopt;
    // A template's arguments, which hold no parentheses.
    const std::string_view within = rest_.substr(0, rest_.find_first_of("()"));
    if (const std::size_t last = within.rfind('>');
        within.starts_with('<') && last != std::string_view::npos)
      words.back() += std::exchange(rest_, rest_.substr(last + 1)).substr(0, last + 1);
    Expression named = node(Syntax::kType, joined(words, " "));
    // Variables are often called half or u8.
    static const std::vector<std::string> kKeywords =
        split("bool char short int long unsigned signed float double void", ' ');
    const bool is_keyword =
        std::ranges::count(kKeywords, words[0]) != 0 || words[0].ends_with("_t");
    const bool precedes_operand = peek() == ')' && is_in_name(trimmed(rest_.substr(1, 8))[0]);
    const bool is_of_c = is_keyword && find_builtin(named.text) != nullptr;
    if (peek() != '*' && !is_tagged && !precedes_operand && !is_of_c) return std::nullopt;
    while (take("*")) named = node(Syntax::kType, "*", std::move(named));
    return named;
  }

  Expression assignment() {
    Expression left = binary(1);
    if (take("=")) return node(Syntax::kBinary, "=", std::move(left), assignment());
    if (!take("?")) return left;
    Expression first = assignment();
    expect(":");
    return node(Syntax::kChoice, "?", std::move(left), std::move(first), assignment());
  }

  Expression binary(u32 least) {
    for (Expression left = unary();;) {
      peek();
      const auto* found = std::ranges::find_if(
          kOperators, [this](const Operator& each) { return rest_.starts_with(each.text); });
      if (found == std::end(kOperators) || found->precedence < least) return left;
      take(found->text);
      left = node(Syntax::kBinary, found->text, std::move(left), binary(found->precedence + 1));
    }
  }

  Expression unary() {
    if (peek() != 0 && (rest_.starts_with("++") || rest_.starts_with("--"))) reject("a value");
    for (const std::string_view sign : {"-", "+", "!", "~", "*", "&"}) {
      if (take(sign)) return node(Syntax::kUnary, sign, unary());
    }
    const std::string_view start = rest_;
    const u32 operations = operations_;
    const bool is_size = name() == "sizeof";
    if (!is_size) rest_ = start;
    const std::string_view operand = rest_;
    if (take("(")) {
      const std::string space = take("shared ") ? "shared" : take("local ") ? "local" : "";
      if (std::optional<Expression> named = type(); named && take(")")) {
        return is_size ? node(Syntax::kUnary, "sizeof", std::move(*named))
                       : node(Syntax::kCast, space, std::move(*named), unary());
      }
    }
    rest_ = operand;
    operations_ = operations;
    if (!is_size) return postfix();
    count_operation();
    return node(Syntax::kUnary, "sizeof", unary());
  }

  Expression postfix() {
    for (Expression left = primary();;) {
      if (take("[")) {
        left = node(Syntax::kBinary, "[", std::move(left), assignment());
        expect("]");
        continue;
      }
      if (peek() == '(') refuse("the debugger cannot call functions");
      if (take("->")) {
        left = node(Syntax::kUnary, "*", std::move(left));
      } else if (!take(".")) {
        return left;
      }
      const std::string member = name();
      if (member.empty()) reject("the name of a member");
      left = node(Syntax::kMember, member, std::move(left));
    }
  }

  Expression primary() {
    if (take("(")) {
      Expression inner = assignment();
      expect(")");
      return inner;
    }
    if (rest_.size() >= 3 && rest_[0] == '\'' && rest_[2] == '\'')
      return {.literal =
                  Value::of_integer(builtin("char"), std::exchange(rest_, rest_.substr(3))[1])};
    if (std::isdigit(static_cast<u8>(peek())) != 0 || peek() == '.') return number();
    const std::string word = name();
    if (word.empty()) reject("a value");
    if (word == "true" || word == "false")
      return {.literal = Value::of_integer(builtin("bool"), word == "true" ? 1 : 0)};
    if (word == "nullptr" || word == "NULL")
      return {.literal = Value::of_integer(builtin("void").pointer(), 0)};
    return node(Syntax::kName, word);
  }

  Expression number() {
    std::string digits;
    for (const char letter : rest_) {
      const bool is_sign =
          (letter == '-' || letter == '+') && digits.ends_with('e') && !digits.starts_with("0x");
      if (!is_in_name(letter) && letter != '.' && !is_sign) break;
      digits += static_cast<char>(std::tolower(letter));
    }
    std::optional<Value> value = integer_literal(digits);
    if (!value) value = real_literal(digits);
    if (!value) refuse("'{:.40}' is no number of up to 64 bits", rest_.substr(0, digits.size()));
    rest_.remove_prefix(digits.size());
    return {.literal = *value};
  }

  std::string_view rest_;
  u32 operations_ = 0;
};

}  // namespace

Expression Expression::parse(std::string_view text) { return Parser(text).whole(); }

}  // namespace warpsim::debugger
