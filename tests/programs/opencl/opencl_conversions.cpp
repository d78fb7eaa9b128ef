// Checks every conversion of OpenCL C, in every rounding mode, against exact arithmetic. A long
// double holds each value of each type.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

#include "host.h"

namespace {

using Exact = long double;
constexpr size_t kValues = 768;  // a multiple of every vector's length

struct Mode {
  const char* suffix;
  int rounding;
};
constexpr int kDefault = -1;
constexpr Mode kModes[] = {{"", kDefault},
                           {"_rte", FE_TONEAREST},
                           {"_rtz", FE_TOWARDZERO},
                           {"_rtp", FE_UPWARD},
                           {"_rtn", FE_DOWNWARD}};

template <class Visit>
void for_each_type(Visit visit) {
  visit(int8_t{}, "char");
  visit(uint8_t{}, "uchar");
  visit(int16_t{}, "short");
  visit(uint16_t{}, "ushort");
  visit(int32_t{}, "int");
  visit(uint32_t{}, "uint");
  visit(int64_t{}, "long");
  visit(uint64_t{}, "ulong");
  visit(float{}, "float");
  visit(double{}, "double");
}

// Near each power of two, where the types end and where they begin to round, and then anywhere.
template <class T>
std::vector<T> values_of() {
  std::mt19937_64 random(1);
  std::vector<T> values;
  if constexpr (std::is_integral_v<T>) {
    for (int power = 0; power < 64; ++power) {
      const uint64_t edge = uint64_t{1} << power;
      for (const uint64_t bits :
           {edge - 1, edge, edge + 1, edge + (edge >> 24), edge + (edge >> 53)})
        values.insert(values.end(), {static_cast<T>(bits), static_cast<T>(-bits)});
    }
    while (values.size() < kValues) values.push_back(static_cast<T>(random() >> random() % 64));
  } else {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    values = {0,
              -T{0},
              kInfinity,
              -kInfinity,
              std::numeric_limits<T>::quiet_NaN(),
              std::numeric_limits<T>::max(),
              std::numeric_limits<T>::lowest(),
              65519,
              65520};
    for (int power = -2; power <= 65; ++power) {
      const T edge = std::ldexp(T{1}, power);
      for (const T value : {edge, std::nextafter(edge, T{0}), edge + T{0.5}, edge - T{0.5}})
        values.insert(values.end(), {value, -value});
    }
    while (values.size() < kValues) {
      const int exponent = values.size() % 2 == 0 ? random() % 310 - 160 : random() % 50 - 30;
      values.push_back(std::ldexp(static_cast<T>(static_cast<int64_t>(random())), exponent - 63));
    }
  }
  return values;
}

template <class Round>
Exact under(int rounding, Round round) {
  std::fesetround(rounding);
  const volatile Exact result = round();
  std::fesetround(FE_TONEAREST);
  return result;
}

bool is_same(Exact a, Exact b) { return std::isnan(a) ? std::isnan(b) : a == b; }

template <class To, class From>
bool is_right(From from, To got, int rounding, bool saturates) {
  const volatile Exact value = from;
  if constexpr (std::is_floating_point_v<To>) {
    return is_same(got,
                   under(std::max(rounding, FE_TONEAREST), [&] { return static_cast<To>(value); }));
  } else {
    if (std::is_integral_v<From> && !saturates) return got == static_cast<To>(from);
    const Exact whole = under(rounding == kDefault ? FE_TOWARDZERO : rounding,
                              [&] { return std::nearbyint(value); });
    const Exact wanted = std::isnan(whole)
                             ? 0
                             : std::clamp<Exact>(whole, std::numeric_limits<To>::min(),
                                                 std::numeric_limits<To>::max());
    // Without saturation, what does not fit is left to the implementation.
    return got == wanted || (!saturates && wanted != whole);
  }
}

Exact rounded_to_half(Exact value, int rounding) {
  if (!std::isfinite(value) || value == 0) return value;
  const Exact step = std::ldexp(Exact{1}, std::max(std::ilogb(value), -14) - 10);
  const Exact result = step * under(rounding, [=] { return std::nearbyint(value / step); });
  if (std::abs(result) <= 65504) return result;
  const bool stays_finite =
      rounding == FE_TOWARDZERO || rounding == (value > 0 ? FE_DOWNWARD : FE_UPWARD);
  return std::copysign(stays_finite ? 65504 : std::numeric_limits<Exact>::infinity(), value);
}

int checks = 0;

template <class From, class To, class IsRight>
void check(const std::string& name, const std::vector<From>& values, const To* results,
           IsRight judge) {
  ++checks;
  for (size_t i = 0; i < kValues; ++i) {
    if (judge(values[i], results[i])) continue;
    std::printf("%s of %La gives %La\n", name.c_str(), static_cast<Exact>(values[i]),
                static_cast<Exact>(results[i]));
    return;
  }
}

// One kernel for each pair of types, whose results follow each other.
template <class From>
void convert_from(Host& host, const std::string& from, const std::string& length) {
  const std::string load = length.empty() ? "in[i]" : "vload" + length + "(i, in)";
  const auto store = [&](const std::string& value) {
    return (length.empty() ? "out[i] = " + value : "vstore" + length + "(" + value + ", i, out)") +
           "; out += " + std::to_string(kValues) + ";\n";
  };
  const auto variants = [](bool is_integer) {
    std::vector<std::pair<std::string, Mode>> all;
    for (const Mode mode : kModes) {
      all.emplace_back("", mode);
      if (is_integer) all.emplace_back("_sat", mode);
    }
    return all;
  };
  const auto head = [&](const std::string& name, const std::string& to) {
    return "kernel void " + name + "(global " + from + "* in, global " + to +
           "* out, global half* room) { size_t i = get_global_id(0);\n";
  };
  const auto name_of = [&](const std::string& to, const std::string& saturation, Mode mode) {
    return "convert_" + to + length + saturation + mode.suffix;
  };
  const auto half_store = [&](Mode mode) { return "vstore_half" + length + mode.suffix; };

  std::string source;
  for_each_type([&]<class To>(To, const std::string& to) {
    source += head("to_" + to, to);
    for (const auto& [saturation, mode] : variants(std::is_integral_v<To>))
      source += store(name_of(to, saturation, mode) + "(" + load + ")");
    source += "}\n";
  });
  if (std::is_floating_point_v<From>) {
    source += head("to_half", "float");
    for (const Mode mode : kModes)
      source += half_store(mode) + "(" + load + ", i, room);" +
                store("vload_half" + length + "(i, room)");
    source += "}\n";
  }
  host.build(source);

  const std::vector<From> values = values_of<From>();
  const auto run = [&]<class To>(To, const std::string& kernel) {
    cl_mem out = host.buffer(std::vector<To>(2 * std::size(kModes) * kValues));
    MUST(host.launch(host.kernel(kernel.c_str(), host.buffer(values), out, host.buffer(values)),
                     {kValues / (length.empty() ? 1 : std::stoi(length))}));
    return host.read<To>(out);
  };
  for_each_type([&]<class To>(To type, const std::string& to) {
    const std::vector<To> results = run(type, "to_" + to);
    const To* next = results.data();
    for (const auto& variant : variants(std::is_integral_v<To>)) {
      check(name_of(to, variant.first, variant.second) + " " + from, values, next,
            [&](From value, To got) {
              return is_right(value, got, variant.second.rounding, !variant.first.empty());
            });
      next += kValues;
    }
  });
  if (!std::is_floating_point_v<From>) return;
  const std::vector<float> results = run(float{}, "to_half");
  for (size_t i = 0; i < std::size(kModes); ++i) {
    check(half_store(kModes[i]) + " " + from, values, &results[i * kValues],
          [i](From value, float got) {
            return is_same(got, rounded_to_half(value, std::max(kModes[i].rounding, FE_TONEAREST)));
          });
  }
}

}  // namespace

// Its arguments are the lengths of the vectors, with 1 for scalars.
int main(int count, char** arguments) {
  Host host;
  for (int i = 1; i < count; ++i) {
    const std::string length = arguments[i];
    for_each_type([&]<class From>(From, const char* name) {
      convert_from<From>(host, name, length == "1" ? "" : length);
    });
  }
  std::printf("%d conversions checked\n", checks);
}
