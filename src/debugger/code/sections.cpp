#include "debugger/code/sections.h"

#include <libelf.h>
#include <sys/mman.h>

#include <cctype>
#include <cstring>

#include "base/text.h"

namespace warpsim::debugger {
namespace {

constexpr u32 kVariableShift = 32;  // above it, an address holds its variable's number

// Takes the first word off the text.
std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kSpaces = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
  text.remove_prefix(word.size());
  return word;
}

bool is_number(std::string_view term) {
  return !term.empty() && std::isdigit(static_cast<u8>(term[0])) != 0;
}

}  // namespace

Sections::Sections(std::string_view text, u32 first_line) {
  std::string* section = nullptr;
  for (u32 number = first_line; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    std::string_view rest = line;
    const std::string_view word = take_word(rest);
    if (word == ".section") {
      const std::string name(take_word(rest));
      section = rest.find('}') == std::string_view::npos ? &contents_[name] : nullptr;
      addresses_[name] = 0;
    } else if (word == ".file") {
      const std::optional<u64> index = parse_number<u64>(take_word(rest));
      rest.remove_prefix(std::min(rest.find('"') + 1, rest.size()));
      files[index.value_or(0)] = rest.substr(0, rest.find('"'));
    } else if (word.ends_with(':')) {
      addresses_[std::string(word.substr(0, word.size() - 1))] =
          section != nullptr ? section->size() : number;
    } else if (word == "}") {
      section = nullptr;
    } else if (section != nullptr && word.starts_with(".b")) {
      add_data(*section, line.substr(0, line.find("//")));
    }
  }
  for (const auto& [data, offset, bytes, sum] : references_) {
    const u64 value = value_of(sum);
    std::memcpy(&(*data)[offset], &value, bytes);
  }
}

void Sections::add_data(std::string& section, std::string_view line) {
  const u32 bytes =
      std::min<u32>(parse_number<u32>(take_word(line).substr(2)).value_or(0) / 8, sizeof(u64));
  while (!line.empty()) {
    std::string_view item = line.substr(0, line.find(','));
    line.remove_prefix(std::min(item.size() + 1, line.size()));
    std::string_view rest = item;
    const std::optional<u64> plain = parse_number<u64>(take_word(rest));
    const u64 value = plain.value_or(0);
    if (!plain) references_.push_back({&section, section.size(), bytes, std::string(item)});
    section.append(reinterpret_cast<const char*>(&value), bytes);
  }
}

u64 Sections::value_of(std::string_view sum) {
  u64 total = 0;
  for (bool subtracts = false; !sum.empty();) {
    const std::size_t end = std::min(sum.find_first_of("+-"), sum.size());
    const std::string term = trimmed(sum.substr(0, end));
    u64 value = 0;
    if (is_number(term)) {
      value = std::strtoull(term.c_str(), nullptr, 0);
    } else if (!term.empty() && !term.starts_with(".debug_")) {
      const auto [known, is_new] =
          addresses_.emplace(term, (variables_.size() + 1) << kVariableShift);
      if (is_new) variables_.push_back(term);
      value = known->second;
    }
    total += subtracts ? -value : value;
    subtracts = sum.substr(end).starts_with('-');
    sum.remove_prefix(std::min(end + 1, sum.size()));
  }
  return total;
}

std::pair<std::string_view, u32> Sections::variable_at(u64 address) const {
  const u64 index = (address >> kVariableShift) - 1;
  return {index < variables_.size() ? variables_[index] : std::string_view(),
          static_cast<u32>(address)};
}

int Sections::to_elf() const {
  if (!contents_.contains(".debug_info")) return -1;
  const int file = memfd_create("dwarf", MFD_CLOEXEC);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file, ELF_C_WRITE, nullptr), elf_end);
  if (!elf) return file;
  Elf64_Ehdr& header = *elf64_newehdr(elf.get());
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_type = ET_EXEC;
  header.e_machine = EM_CUDA;
  header.e_version = EV_CURRENT;
  std::string names(1, '\0');
  const auto add = [&](const std::string& name, const std::string& bytes, u32 type) {
    Elf_Scn* section = elf_newscn(elf.get());
    *elf64_getshdr(section) = {.sh_name = static_cast<u32>(names.size()), .sh_type = type};
    names += name + '\0';
    *elf_newdata(section) = {
        const_cast<char*>(bytes.data()), ELF_T_BYTE, EV_CURRENT, bytes.size(), 0, 1};
    return elf_ndxscn(section);
  };
  for (const auto& [name, bytes] : contents_) add(name, bytes, SHT_PROGBITS);
  header.e_shstrndx = add(".shstrtab", names, SHT_STRTAB);
  elf_update(elf.get(), ELF_C_WRITE);
  return file;
}

}  // namespace warpsim::debugger
