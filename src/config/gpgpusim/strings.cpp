#include "config/gpgpusim/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "config/gpgpusim/vocabulary.h"

namespace warpsim::config::gpgpusim {
namespace {

using Fields = std::vector<Setting>;

Setting field_of(const Setting& whole, std::string_view field, const std::string& text) {
  return {whole.name, text, whole.place, whole.order, std::string(field)};
}

// `names` has one for each field that there can be, with spaces between them.
Fields named(Fields fields, std::string_view names) {
  const std::vector<std::string> each = split(names, ' ');
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i].field = each.at(i);
  return fields;
}

Fields numbers(Fields fields) {
  for (const Setting& field : fields) (void)field.number();
  return fields;
}

// Before version 4.0 there was no KIND, and INDEX was optional.
Fields cache_fields(const Setting& setting) {
  if (setting.means("none")) return {setting};
  const Fields parts =
      setting.parts(',', 4, 5, "'none' or a cache such as S:32:128:24,L:B:m:L:P,A:192:4,32:0,32");
  Fields shape = parts[0].parts(':', 3, 4, "KIND:SETS:LINE_BYTES:WAYS");
  if (shape.size() == 3) shape.insert(shape.begin(), field_of(setting, "", "N"));
  (void)shape[0].letter("NS");
  for (std::size_t i = 1; i < shape.size(); ++i) (void)shape[i].number(1);

  constexpr std::array kPolicies{"LF", "RBTEL", "MFS", "NWFL", "LXPHC"};
  Fields policies = parts[1].parts(':', 4, 5, "REPLACE:WRITE:ALLOC:WRITE_ALLOC:INDEX");
  policies.resize(kPolicies.size(), field_of(setting, "", "L"));
  for (std::size_t i = 0; i < policies.size(); ++i) (void)policies[i].letter(kPolicies[i]);

  Fields mshr = parts[2].parts(':', 3, 3, "MSHR:ENTRIES:MERGES");
  (void)mshr[0].letter("ASFT");
  (void)mshr[1].number(1);
  (void)mshr[2].number();

  const Setting zero = field_of(setting, "", "0");
  Fields queues = parts[3].parts(':', 1, 2, "MISS_QUEUE[:RESULT_FIFO]");
  queues.resize(2, zero);
  queues.push_back(parts.size() == 5 ? parts[4] : zero);

  Fields all;
  for (const Fields& group : {shape, policies, mshr, numbers(queues)})
    all.insert(all.end(), group.begin(), group.end());
  return named(
      all,
      "KIND SETS LINE_BYTES WAYS REPLACE WRITE ALLOC WRITE_ALLOC INDEX MSHR ENTRIES MERGES "
      "MISS_QUEUE RESULT_FIFO PORT_BYTES");
}

Fields timing_fields(const Setting& setting) {
  Fields timings;
  for (const char* name : {"nbk", "CCD", "RRD", "RCD", "RAS", "RP", "RC", "CL", "WL", "CDLR", "WR"})
    timings.push_back(field_of(setting, name, ""));
  timings.insert(timings.end(), {field_of(setting, "nbkgrp", "1"), field_of(setting, "CCDL", "0"),
                                 field_of(setting, "RTPL", "0")});

  const bool is_named = setting.text.find('=') != std::string::npos;
  Fields parts = setting.parts(':', 1, (is_named ? 2 : 1) * timings.size(), "11 to 14 timings");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!is_named) {
      timings[i].text = std::to_string(parts[i].number());
      continue;
    }
    const Fields sides = parts[i].parts('=', 2, 2, "NAME=CYCLES");
    const auto timing = std::ranges::find_if(
        timings, [&](const Setting& each) { return sides[0].means(each.field); });
    if (timing == timings.end()) sides[0].refuse("the name of a timing, such as RCD");
    timing->text = std::to_string(sides[1].number());
  }
  for (const Setting& timing : timings) {
    if (timing.text.empty()) setting.refuse("a value for " + timing.field);
  }
  return timings;
}

Fields address_fields(const Setting& setting) {
  constexpr std::string_view kForm = "[dramid@BIT;] and 64 of the letters R, B, C, S, D and 0";
  constexpr std::string_view kChannelBit = "dramid@";
  const Fields parts = setting.parts(';', 1, 2, kForm);
  std::string bits = parts.back().text;
  std::erase_if(bits, [](char letter) { return letter == '.' || letter == '|'; });
  if (bits.size() != 64 || lowercase(bits).find_first_not_of("rbcsd0") != std::string::npos)
    setting.refuse(kForm);

  Setting channel =
      field_of(setting, "dramid", std::to_string(bits.size() - 1 - bits.find_last_of("Dd")));
  if (parts.size() == 2) {
    if (!lowercase(parts[0].text).starts_with(kChannelBit)) setting.refuse(kForm);
    channel.text = parts[0].text.substr(kChannelBit.size());
    (void)channel.number();
  }
  // The unused high bits would only make a message long.
  bits.erase(0, std::min(bits.find_first_not_of('0'), bits.size() - 1));
  return {channel, field_of(setting, "BITS", bits)};
}

// For lists whose meaning changed between versions, so that only a field's position is certain.
Fields numbered_fields(const Setting& setting, char separator, u32 least, u32 most) {
  Fields fields =
      numbers(setting.parts(separator, least, most, fmt::format("at least {} numbers", least)));
  fields.resize(most, field_of(setting, "", "0"));
  for (u32 i = 0; i < most; ++i) fields[i].field = fmt::format("field {}", i + 1);
  return fields;
}

}  // namespace

std::vector<Setting> fields_of(const Setting& setting) {
  const std::string& name = setting.name;
  if (find_term(name).kind != Kind::kText) return {setting};
  if (name.find("cache:") != std::string::npos) return cache_fields(setting);
  if (name == "-gpgpu_dram_timing_opt") return timing_fields(setting);
  if (name == "-gpgpu_mem_addr_mapping") return address_fields(setting);
  if (name == "-gpgpu_pipeline_widths") return numbered_fields(setting, ',', 7, 13);
  if (name == "-gpgpu_dram_partition_queues") return numbered_fields(setting, ':', 4, 4);
  if (name.starts_with("-ptx_opcode_")) {
    return named(numbers(setting.parts(',', 5, 6, "ADD,MAX,MUL,MAD,DIV")),
                 "ADD MAX MUL MAD DIV SHFL");
  }
  if (name == "-gpgpu_clock_domains") {
    return named(setting.parts(':', 4, 4, "CORE:INTERCONNECT:L2:DRAM, in MHz"),
                 "CORE INTERCONNECT L2 DRAM");
  }
  if (name == "-gpgpu_shader_core_pipeline")
    return named(setting.parts(':', 2, 3, "THREADS:32"), "THREADS WARP_SIZE SIMD_WIDTH");
  return {setting};
}

std::vector<Setting> default_fields(const std::string& name, const std::string& place) {
  const Term& term = find_term(name);
  const Setting setting{term.name, std::string(term.default_text), place};
  return setting.text.empty() ? std::vector{setting} : fields_of(setting);
}

}  // namespace warpsim::config::gpgpusim
