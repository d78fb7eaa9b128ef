#include "config/plugins.h"

#include <dlfcn.h>
#include <gelf.h>

#include <deque>
#include <filesystem>
#include <regex>
#include <span>

#include "base/counter.h"
#include "base/plugin_stamp.h"
#include "base/system.h"
#include "base/text.h"
#include "config/policy.h"

namespace warpsim::config {
namespace {

namespace fs = std::filesystem;

// Policies keep a view of their file's name, so this is never destroyed.
std::deque<std::string>& loaded_files() {
  static auto* const files = new std::deque<std::string>;
  return *files;
}

bool is_loading = false;

// Each source file that includes warpsim/plugin.h leaves a stamp of the headers that it saw.
std::vector<std::string> stamps_in(std::string image) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return {};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* name = elf_strptr(elf.get(), names, header.sh_name);
    if (name != nullptr && name == std::string_view(WARPSIM_STAMP_SECTION) &&
        header.sh_offset < image.size())
      return split(image.substr(header.sh_offset, header.sh_size), '\0');
  }
  return {};
}

// This comes before dlopen, since code for other headers could crash in its constructors.
void check_version(const std::string& file) {
  const std::vector<std::string> stamps = stamps_in(read_file(file));
  if (stamps.empty()) {
    fail(Status::kBadSetting,
         "this is not a whole warpsim plug-in; build it with warpsim_add_plugin() of CMake, or "
         "include <warpsim/plugin.h>");
  }
  for (const std::string& stamp : stamps) {
    if (stamp == WARPSIM_INTERFACE) continue;
    fail(Status::kBadSetting, "it was built for warpsim {:.80}, and this is {}; build it again",
         stamp, WARPSIM_INTERFACE);
  }
}

void check_name(std::string_view what, std::string_view name, const char* pattern,
                std::string_view rule) {
  constexpr std::size_t kLongest = 100;
  if (name.size() > kLongest || !std::regex_match(name.begin(), name.end(), std::regex(pattern))) {
    fail(Status::kBadSetting, "the name of the {} '{:.100}' must be {}, of at most {} characters",
         what, name, rule, kLongest);
  }
}

// Checks the declarations from number `first` on. `scope_of` tells apart those that may share a
// name.
template <class T, class Scope>
void check_declarations(std::string_view what, std::size_t first, bool needs_section,
                        Scope scope_of) {
  const std::vector<const T*>& all = enrolled<T>();
  for (std::size_t index = first; index < all.size(); ++index) {
    const T& added = *all[index];
    needs_section ? check_name(what, added.name, R"(\w+\.\w+)", "section.name")
                  : check_name(what, added.name, R"([\w-]+)", "one word");
    if (lowercase(added.name) != added.name)
      fail(Status::kBadSetting, "the name of the {} '{}' must be in lower case", what, added.name);
    for (const T* earlier : std::span(all).first(index)) {
      if (earlier->name == added.name && scope_of(*earlier) == scope_of(added))
        fail(Status::kBadSetting, "there already is a {} called {}", what, added.name);
    }
  }
}

void load(const std::string& file) {
  check_version(file);
  const std::size_t keys = enrolled<Key>().size();
  const std::size_t counters = enrolled<Counter>().size();
  const std::size_t policies = enrolled<PolicyName>().size();
  loaded_files().push_back(file);
  is_loading = true;
  const void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  is_loading = false;
  if (library == nullptr) fail(Status::kBadSetting, "{}", dlerror());

  const auto everywhere = [](const auto&) { return 0; };
  check_declarations<Key>("key", keys, true, everywhere);
  check_declarations<Counter>("counter", counters, true, everywhere);
  check_declarations<PolicyName>("policy", policies, false,
                                 [](const PolicyName& policy) { return policy.interface; });
  for (const Key* key : std::span(enrolled<Key>()).subspan(keys)) {
    // This throws for a default that is out of the key's own range.
    if (key->default_text != kRequired) static_cast<void>(key->parse(key->default_text));
  }
}

}  // namespace

void load_plugins(const std::vector<std::string>& files) {
  for (const std::string& name : files) {
    try {
      const std::string file = fs::canonical(name);
      if (std::ranges::count(loaded_files(), file) == 0) load(file);
    } catch (const std::system_error& error) {
      fail(Status::kBadSetting, "cannot load the plug-in {}: {}", name, error.code().message());
    } catch (const Error& error) {
      fail(Status::kBadSetting, "cannot load the plug-in {}: {}", name, error.what());
    }
  }
}

std::string_view plugin_being_loaded() {
  return is_loading ? loaded_files().back() : std::string_view();
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    if (loaded_files().empty()) throw;
    return {Status::kBadSetting,
            fmt::format("an exception came from the plug-in {}: {}",
                        joined({loaded_files().begin(), loaded_files().end()}, " or "),
                        text_of_current_exception())};
  }
}

std::string text_of_current_exception() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "it is not a std::exception";
  }
}

bool has_plugins() { return !loaded_files().empty(); }

}  // namespace warpsim::config
