// The static runtime's symbols are hidden, so nothing can stand in for them, and it needs the
// private tables of NVIDIA's driver. So each of its entry points is overwritten, in memory, with a
// jump through a Slot. Nothing can be loaded yet at that time; the first call binds the slot.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "redirect/redirect.h"
#include "redirect/symbol_table.h"

namespace warpsim::redirect {

#ifdef __x86_64__

struct Slot {
  void* target;
  const char* library;
  const char* name;
};

extern "C" {

[[gnu::used]] void* bind_slot(Slot* slot) {
  void* library = dlmopen(LM_ID_BASE, our_library(slot->library).data(), RTLD_NOW | RTLD_NODELETE);
  void* function = library == nullptr ? nullptr : dlsym(library, slot->name);
  if (function == nullptr) {
    dprintf(STDERR_FILENO, "warpsim: error: %s\n", dlerror());
    _exit(EXIT_FAILURE);
  }
  __atomic_store_n(&slot->target, function, __ATOMIC_RELEASE);
  return function;
}

// The target of an unbound slot, which is in r11. No function of the runtime takes a float.
void bind_slot_and_jump();
asm(R"(
  .pushsection .text
  .hidden bind_slot_and_jump
  .globl bind_slot_and_jump
bind_slot_and_jump:
  .irp register, rdi, rsi, rdx, rcx, r8, r9, r11
    push %\register
  .endr
  mov %r11, %rdi
  call bind_slot
  .irp register, r11, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
  .endr
  jmp *%rax
  .popsection
)");

}  // extern "C"

namespace {

struct [[gnu::packed]] Jump {
  unsigned char move_to_r11[2] = {0x49, 0xBB};
  Slot* slot;
  unsigned char jump_through_r11[3] = {0x41, 0xFF, 0x23};
};

// One of our runtimes, with a slot for each of its functions once a program needs it.
struct Runtime {
  const char* library;
  std::string_view mark;  // a function that the next version no longer has
  std::span<Slot> slots{};

  void list_functions() {
    const SymbolTable table(our_library(library).data(), SHT_DYNSYM);
    auto* first = static_cast<Slot*>(std::calloc(table.symbols().size() + 1, sizeof(Slot)));
    Slot* next = first;
    for (const Elf64_Sym& symbol : table.symbols()) {
      const std::string_view name = table.function_name(symbol);
      if (is_entry_point(name))
        *next++ = {reinterpret_cast<void*>(&bind_slot_and_jump), library,
                   strndup(name.data(), name.size())};
    }
    slots = {first, next};
  }

  // Only exact names count: programs have functions of their own that start with "cuda".
  [[nodiscard]] Slot* slot_for(std::string_view name) const {
    if (!is_entry_point(name)) return nullptr;
    const auto found = std::ranges::find(slots, name, &Slot::name);
    return found == slots.end() ? nullptr : &*found;
  }

  static bool is_entry_point(std::string_view name) {
    return name.starts_with("cuda") || name.starts_with("__cuda");
  }
};

// The loader's lock guards them.
constinit Runtime runtimes[] = {{"libcudart.so.11.0", "cudaBindTexture"},
                                {"libcudart.so.12", "cudaThreadSynchronize"},
                                {"libcudart.so.13", "__cudaRegisterFatBinary"}};

// Functions start at multiples of 16 bytes, so even the shortest is padded enough.
bool has_room_for_jump(const Elf64_Sym& function) {
  return function.st_size >= sizeof(Jump) || function.st_value % 16 == 0;
}

bool overwrite(std::uintptr_t address, const Jump& jump) {
  const std::uintptr_t page = address - address % getpagesize();
  const auto protect = [&](int access) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return mprotect(reinterpret_cast<void*>(page), address + sizeof jump - page, access) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::memcpy(reinterpret_cast<void*>(address), &jump, sizeof jump);
  return protect(PROT_READ | PROT_EXEC);
}

}  // namespace

void take_over_static_runtime(const link_map& object) {
  const char* path = object.l_name[0] == '\0' ? "/proc/self/exe" : object.l_name;
  const SymbolTable table(path, SHT_SYMTAB);
  // `strip -x` removes just the entry points in use. The second is in no shim of a program's own.
  if (!table.defines("__cudaRegisterFatBinary") || !table.defines("cudaGetExportTable")) return;
  Runtime& runtime = *std::ranges::find_if(
      runtimes, [&table](const Runtime& each) { return table.defines(each.mark); });
  if (runtime.slots.empty()) runtime.list_functions();
  for (const Elf64_Sym& symbol : table.symbols()) {
    Slot* slot = runtime.slot_for(table.function_name(symbol));
    if (slot == nullptr || !has_room_for_jump(symbol)) continue;
    if (!overwrite(object.l_addr + symbol.st_value, {.slot = slot})) {
      dprintf(STDERR_FILENO,
              "warpsim: error: cannot take over the static CUDA runtime in %s: %s; build it with "
              "-cudart shared\n",
              path, std::strerror(errno));
      _exit(EXIT_FAILURE);
    }
  }
}

#else

// The runtime will ask our driver for its private tables, and the user is then told what to do.
void take_over_static_runtime(const link_map& /*object*/) {}

#endif

}  // namespace warpsim::redirect
