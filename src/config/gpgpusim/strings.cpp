#include "config/gpgpusim/strings.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace warpsim::config::gpgpusim {

// Before version 4.0 there was no KIND, and INDEX was optional.
std::optional<CacheString> CacheString::read(const Setting& setting) {
  if (lowercase(setting.text) == "none") return std::nullopt;
  const std::vector<Setting> parts =
      setting.fields(',', 4, 5, "'none' or a cache such as S:32:128:24,L:B:m:L:P,A:192:4,32:0,32");
  CacheString cache;

  std::vector<Setting> shape = parts[0].fields(':', 3, 4, "KIND:SETS:LINE_BYTES:WAYS");
  if (shape.size() == 4) {
    cache.is_sectored = shape[0].letter("NS") == 'S';
    shape.erase(shape.begin());
  }
  cache.line_bytes = shape[1].number(1);
  cache.ways = shape[2].number(1);
  cache.bytes = static_cast<double>(shape[0].number(1)) * static_cast<double>(cache.line_bytes) *
                static_cast<double>(cache.ways);

  constexpr std::array kPolicies{"LF", "RBTEL", "MFS", "NWFL", "LXPHC"};
  const std::vector<Setting> policies =
      parts[1].fields(':', 4, 5, "REPLACE:WRITE:ALLOC:WRITE_ALLOC:INDEX");
  std::string letters;
  for (const Setting& policy : policies) letters += policy.letter(kPolicies.at(letters.size()));
  cache.is_fifo = letters[0] == 'F';

  const std::vector<Setting> mshr = parts[2].fields(':', 3, 3, "MSHR:ENTRIES:MERGES");
  (void)mshr[0].letter("ASFT");
  cache.mshr_entries = mshr[1].number(1);
  (void)mshr[2].number();

  const std::vector<Setting> queues = parts[3].fields(':', 1, 2, "MISS_QUEUE[:RESULT_FIFO]");
  cache.miss_queue = queues[0].number();
  (void)queues.back().number();
  cache.port_bytes = parts.size() == 5 ? parts[4].number() : 0;
  if (cache.port_bytes == 0) cache.port_bytes = cache.line_bytes;
  return cache;
}

std::map<std::string, u64> read_dram_timing(const Setting& setting) {
  constexpr std::array<std::string_view, 14> kNames{"nbk", "ccd",    "rrd",  "rcd", "ras",
                                                    "rp",  "rc",     "cl",   "wl",  "cdlr",
                                                    "wr",  "nbkgrp", "ccdl", "rtpl"};
  constexpr u32 kRequired = 11;
  const bool is_named = setting.text.find('=') != std::string::npos;
  std::map<std::string, u64> values;
  for (const Setting& field :
       setting.fields(':', 1, is_named ? 2 * kNames.size() : kNames.size(), "11 to 14 timings")) {
    if (!is_named) {
      values.emplace(kNames.at(values.size()), field.number());
      continue;
    }
    const std::vector<Setting> sides = field.fields('=', 2, 2, "NAME=CYCLES");
    const std::string name = lowercase(sides[0].text);
    if (std::ranges::count(kNames, name) == 0) sides[0].refuse("the name of a timing, such as RCD");
    values[name] = sides[1].number();
  }
  for (u32 i = 0; i < kRequired; ++i) {
    const std::string name(kNames.at(i));
    if (!values.contains(name)) setting.refuse("a value for " + name);
  }
  return values;
}

AddressString AddressString::read(const Setting& setting) {
  constexpr std::string_view kForm = "[dramid@BIT;] and 64 of the letters R, B, C, S, D and 0";
  constexpr std::string_view kChannelBit = "dramid@";
  const std::vector<Setting> parts = setting.fields(';', 1, 2, kForm);
  std::string letters = lowercase(parts.back().text);
  std::erase_if(letters, [](char letter) { return letter == '.' || letter == '|'; });
  if (letters.size() != 64 || letters.find_first_not_of("rbcsd0") != std::string::npos)
    setting.refuse(kForm);

  u64 channel_bit = letters.size() - 1 - letters.rfind('d');
  if (parts.size() == 2) {
    const std::string prefix = lowercase(parts[0].text);
    if (!prefix.starts_with(kChannelBit)) setting.refuse(kForm);
    channel_bit = Setting{setting.name, prefix.substr(kChannelBit.size()), setting.place}.number();
  }
  const auto bytes_of = [](u64 bits) { return u64{1} << std::min<u64>(bits, 32); };
  return {bytes_of(channel_bit),
          bytes_of(std::ranges::count(letters, 'c') + std::ranges::count(letters, 's'))};
}

}  // namespace warpsim::config::gpgpusim
