// For the files that the build generates. All functions live in one library, under names of its
// own. Each of NVIDIA's libraries is then a list of jumps, with that library's soname and versions.
#pragma once

namespace warpsim {

// Names the function, once, and returns its API's code for "not supported". Each library that
// has entries defines it.
int refuse_unsupported(const char* function) noexcept;

}  // namespace warpsim

#ifdef __aarch64__
#define BRANCH_TO(target) "b " #target
#else
#define BRANCH_TO(target) "jmp " #target "@PLT"
#endif

#define JUMP(name, target)                                                                   \
  asm(".pushsection .text; .p2align 4; .globl " #name "; .type " #name ", %function; " #name \
      ": " BRANCH_TO(target) "; .size " #name ", .-" #name "; .popsection");

// The label tells the generator of the API's page where a function leads.
#define EXPORT(name, function) \
  JUMP(name, warpsim_##function) asm(".set " #name ".is." #function ", " #name);

// A missing function would kill the program, so each has a weak stub that a definition replaces.
#define ENTRY(function)                                                                      \
  extern "C" int unsupported_##function() { return warpsim::refuse_unsupported(#function); } \
  extern "C" [[gnu::weak, gnu::alias("unsupported_" #function)]] int function();             \
  JUMP(warpsim_##function, function)
