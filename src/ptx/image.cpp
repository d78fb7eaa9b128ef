#include "ptx/image.h"

#include <algorithm>

#include "base/error.h"
#include "ptx/assembler_options.h"
#include "ptx/elf.h"
#include "ptx/fatbinary.h"
#include "ptx/link.h"

namespace warpsim::ptx {
namespace {

// As in fatbinary_section.h.
struct Wrapper {
  static constexpr u32 kMagic = 0x466243B1;
  static constexpr u32 kLinked = 2;

  u32 magic;
  u32 version;
  const void* container;
  const void* const* objects;  // of a device link: their containers, and then null
};

// Text may be shorter than the magic number, so the bytes are read one by one.
bool starts_with(const void* image, u32 magic) {
  return std::strncmp(static_cast<const char*>(image), reinterpret_cast<const char*>(&magic),
                      sizeof magic) == 0;
}

void append_module(std::string& text, std::string_view module) {
  if (!text.empty() && !module.empty()) text += kModuleSeparator;
  text += module;
}

// The tools that made a cubin leave their command lines in a note.
std::string_view options_in_cubin(const ElfFile& cubin) {
  const std::string_view note = cubin.section(".note.nv.tkinfo").bytes;
  const std::size_t within = note.find("-arch sm_");
  return within == note.npos ? "" : note.substr(note.rfind('\0', within) + 1);
}

// With -lineinfo or -G, a cubin keeps the PTX of each of its modules, with NULs for line ends.
std::string ptx_in_cubin(std::string_view bytes) {
  const ElfFile cubin(bytes);
  std::string text;
  for (const std::string_view section : cubin.sections_like(".nv_debug_ptx_txt")) {
    std::string module(section);
    std::ranges::replace(module, '\0', '\n');
    attach_options(module, options_in_cubin(cubin));
    append_module(text, module);
  }
  return text;
}

// NVIDIA's device runtime (libcudadevrt) is no code of the user's, and needs the real driver.
bool is_device_runtime(std::string_view text) {
  return text.find("cnpGetLastError") != std::string_view::npos;
}

std::string ptx_in(const Fatbinary& fatbinary, u32 architecture) {
  for (const FatbinaryEntry* entry : fatbinary.by_preference(architecture)) {
    std::string text = entry->contents();
    if (entry->kind == FatbinaryEntry::Kind::kCubin) text = ptx_in_cubin(text);
    attach_options(text, entry->options);
    if (!text.empty()) return text;
  }
  return "";
}

std::string ptx_in(const std::vector<Fatbinary>& objects, u32 architecture) {
  std::string text;
  for (const Fatbinary& object : objects) {
    const std::string module = ptx_in(object, architecture);
    if (!is_device_runtime(module)) append_module(text, module);
  }
  return text;
}

std::string cubin_in(const Fatbinary& fatbinary, u32 architecture) {
  const FatbinaryEntry* entry = fatbinary.choose_cubin(architecture);
  return entry == nullptr ? "" : entry->contents();
}

Source source_of(const Fatbinary& fatbinary, u32 architecture) {
  std::string text = ptx_in(fatbinary, architecture);
  if (!text.empty()) return {std::move(text), cubin_in(fatbinary, architecture)};
  // Without PTX a cubin can only tell whether there are kernels at all, and any one does that.
  const std::vector<const FatbinaryEntry*> cubins = fatbinary.by_preference(architecture);
  return {"", cubins.empty() ? "" : cubins[0]->contents()};
}

// The containers of a file: those that are whole modules, and those that wait for a device link.
struct Containers {
  std::vector<Fatbinary> whole;
  std::vector<Fatbinary> objects;

  explicit Containers(std::string_view file) {
    if (Fatbinary::starts(file)) {
      Fatbinary::read_all(file, whole);
      return;
    }
    for (const std::string_view member : is_elf(file) ? std::vector{file} : members_of(file)) {
      const ElfFile elf(member);
      Fatbinary::read_all(elf.section(".nv_fatbin").bytes, whole);
      Fatbinary::read_all(elf.section("__nv_relfatbin").bytes, objects);
    }
  }
};

}  // namespace

bool is_text(std::string_view image) {
  return !Fatbinary::starts(image) && !is_elf(image) && !is_archive(image);
}

std::string_view image_at(const void* image) {
  if (starts_with(image, Wrapper::kMagic)) image = static_cast<const Wrapper*>(image)->container;
  if (starts_with(image, Fatbinary::kMagic)) return Fatbinary::bytes_at(image);
  if (starts_with(image, kElfMagic)) return elf_at(image);
  return static_cast<const char*>(image);
}

std::vector<Source> sources_in(std::string_view file, u32 architecture) {
  if (is_text(file)) {
    // Programs count the terminating NUL in the size, and editors add a byte order mark.
    if (file.starts_with("\xEF\xBB\xBF")) file.remove_prefix(3);
    return {{std::string(file.substr(0, file.find('\0'))), ""}};
  }
  std::vector<Source> sources;
  if (is_cubin(file)) {
    sources.push_back({ptx_in_cubin(file), std::string(file)});
  } else {
    const Containers containers(file);
    Source linked{ptx_in(containers.objects, architecture), ""};
    for (const Fatbinary& fatbinary : containers.whole) {
      // What a device link leaves has only machine code.
      if (!linked.text.empty() && !fatbinary.has_ptx()) {
        if (linked.cubin.empty()) linked.cubin = cubin_in(fatbinary, architecture);
      } else {
        sources.push_back(source_of(fatbinary, architecture));
      }
    }
    if (!linked.text.empty()) sources.push_back(std::move(linked));
  }
  return sources;
}

Source source_of(std::string_view image, u32 architecture) {
  // Whatever follows a container is not the image's.
  if (Fatbinary::starts(image)) return source_of(Fatbinary(image), architecture);
  std::vector<Source> sources = sources_in(image, architecture);
  if (sources.size() == 1) return std::move(sources[0]);
  Source all;
  for (const Source& source : sources) append_module(all.text, source.text);
  return all;
}

Source source_at(const void* image, u32 architecture) {
  const auto* wrapper = static_cast<const Wrapper*>(image);
  if (!starts_with(image, Wrapper::kMagic) || wrapper->version != Wrapper::kLinked)
    return source_of(image_at(image), architecture);
  std::vector<Fatbinary> objects;
  for (const void* const* object = wrapper->objects; *object != nullptr; ++object)
    objects.emplace_back(image_at(*object));
  const Fatbinary linked(image_at(image));
  std::string text = ptx_in(objects, architecture);
  if (text.empty()) return source_of(linked, architecture);
  return {std::move(text), cubin_in(linked, architecture)};
}

void refuse_without_ptx(std::string_view name, u32 architecture) {
  if (name.find("libtorch_cuda") != name.npos || name.find("libc10_cuda") != name.npos) {
    fail(Status::kNoPtx,
         "{} holds no PTX, which is what warpsim runs. pip's wheels of PyTorch have none. This "
         "installs one that has, in an environment called torch:\n"
         "  CONDA_OVERRIDE_CUDA=12.9 conda create -n torch -c conda-forge '{}'",
         name, architecture >= 120 ? "pytorch=2.10.0=cuda129*" : "pytorch=2.5.1=cuda126*");
  }
  fail(Status::kNoPtx,
       "{} holds no PTX, which is what warpsim runs; build it with -arch=sm_{}, or add -lineinfo",
       name, architecture);
}

void Linker::add(std::string_view image, const std::string& name, std::string_view options) {
  std::string text = source_of(image, architecture_).text;
  if (is_text(image)) attach_options(text, options);
  // A library is searched only for what is missing, which a kernel that needs it will report.
  if (text.empty() && is_archive(image)) return;
  if (text.empty() && !is_text(image)) refuse_without_ptx(name, architecture_);
  parse(text, name);
  append_module(text_, text);
}

std::string Linker::complete() const {
  parse(text_, "the linked PTX");
  return text_;
}

}  // namespace warpsim::ptx
