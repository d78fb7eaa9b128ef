#include "config/config.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/file.h"

namespace warpsim::config {
namespace {

const Key& find_key(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Key* key : enrolled<Key>()) {
    if (key->name == name) return *key;
    names.push_back(key->name);
  }
  fail(Status::kBadSetting, "unknown key '{:.100}'; the nearest is '{}'", name,
       nearest(name, names));
}

}  // namespace

Constraint::Constraint(void (*check)(const Config&)) : check(check) {
  enrolled<Constraint>().push_back(this);
}

Config::Config() : entries_(enrolled<Key>().size()) {
  for (const Key* key : enrolled<Key>()) {
    if (key->default_text != kRequired) {
      entries_[key->index] = {key, key->parse(key->default_text), {}, 0};
    }
  }
}

void Config::set(std::string_view name, std::string_view text, const std::string& place) {
  try {
    const Key& key = find_key(lowercase(name));
    entries_.resize(enrolled<Key>().size());
    entries_[key.index] = {&key, key.parse(text), place, ++settings_};
  } catch (const Error& error) {
    fail(Status::kBadSetting, "{}: {}", place, error.what());
  }
}

void Config::check(const std::string& source) const {
  std::vector<std::string> missing;
  for (const Key* key : enrolled<Key>()) {
    if (!has(*key)) missing.emplace_back(key->name);
  }
  if (!missing.empty()) {
    std::ranges::sort(missing);
    fail(Status::kBadSetting,
         "{}:1: no value for {}; set them, or begin the file with 'include = h100'", source,
         joined(missing, ", "));
  }
  for (const Constraint* constraint : enrolled<Constraint>()) constraint->check(*this);
}

void Config::require(bool holds, std::initializer_list<const Key*> keys,
                     std::string_view rule) const {
  if (holds) return;
  const Entry* last = &entries_.at((*keys.begin())->index);
  std::vector<std::string> values;
  for (const Key* key : keys) {
    const Entry& entry = entries_.at(key->index);
    if (entry.order > last->order) last = &entry;
    values.push_back(fmt::format("{} = {}", key->name, to_text(entry.value)));
  }
  fail(Status::kBadSetting, "{}: {} ({})", last->place, rule, joined(values, ", "));
}

const Value& Config::value_of(const std::string& name) const {
  return entries_.at(find_key(name).index).value;
}

std::map<std::string_view, Config::Entry> Config::entries() const {
  std::map<std::string_view, Entry> by_name;
  for (const Entry& entry : unsorted_entries()) by_name[entry.key->name] = entry;
  return by_name;
}

std::string Config::to_file() const {
  std::map<std::string_view, std::string> sections;
  for (const auto& [name, entry] : entries()) {
    const std::size_t dot = name.rfind('.');
    const std::string text = to_text(entry.value);
    if (without_comment(text) != trimmed(text)) {
      fail(Status::kBadSetting, "a file cannot hold {} = {}: there, ; would start a comment", name,
           text);
    }
    sections[name.substr(0, dot)] += fmt::format("# {} ({})\n{} = {}\n", entry.key->help,
                                                 entry.key->allowed(), name.substr(dot + 1), text);
  }
  std::vector<std::string> parts;
  parts.reserve(sections.size());
  for (const auto& [section, lines] : sections) {
    parts.push_back(fmt::format("[{}]\n{}", section, lines));
  }
  return joined(parts, "\n");
}

}  // namespace warpsim::config
