// Lets a program that also has AddressSanitizer use a GPU.
//
// CUDA maps memory in the range that ASan protects as its shadow gap. Only an
// option lifts that, and ASan reads its options before any other code runs.
// Defining __asan_default_options would clash with a program's own, so the
// program starts again with the option in its environment, as LLVM's sanitizers
// do when they need another address space.

#include <alloca.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// NOLINTBEGIN(readability-identifier-naming): the names are ASan's and libc's.
extern "C" {
[[gnu::weak]] void __asan_init();
[[gnu::weak]] const char *__asan_default_options();

using StartMain = int(void *, int, char **, void *, void *, void *, void *);
StartMain __real___libc_start_main;

// Only a program refers to this function, so the link of a library leaves out
// this object, whose .preinit_array a library cannot have.
[[gnu::visibility("hidden")]] int
__wrap___libc_start_main(void *Main, int Count, char **Arguments, void *Init,
                         void *Fini, void *LoaderFini, void *StackEnd) {
  return __real___libc_start_main(Main, Count, Arguments, Init, Fini,
                                  LoaderFini, StackEnd);
}
}
// NOLINTEND(readability-identifier-naming)

static bool choosesGap(const char *Options) {
  return Options && strstr(Options, "protect_shadow_gap");
}

// The C library has yet to set up its own copy of the environment.
static void unprotectShadowGap(int, char **Arguments, char **Environment) {
  if (!__asan_init ||
      (__asan_default_options && choosesGap(__asan_default_options())))
    return;
  constexpr char Name[] = "ASAN_OPTIONS=", Added[] = "protect_shadow_gap=0:";
  size_t Count = 0;
  while (Environment[Count])
    ++Count;
  auto **Changed = static_cast<char **>(alloca((Count + 2) * sizeof(char *)));
  char **Next = Changed;
  const char *Given = nullptr;
  for (char **Variable = Environment; *Variable; ++Variable)
    if (strncmp(*Variable, Name, strlen(Name)) != 0)
      *Next++ = *Variable;
    else if (!Given)
      Given = *Variable + strlen(Name);
  if (choosesGap(Given))
    return;
  Given = Given ? Given : "";
  *Next =
      static_cast<char *>(alloca(sizeof Name + sizeof Added + strlen(Given)));
  stpcpy(stpcpy(stpcpy(*Next, Name), Added), Given);
  Next[1] = nullptr;
  // If this fails, CUDA's first allocation does too, and a warning says why.
  execve(reinterpret_cast<const char *>(getauxval(AT_EXECFN)), Arguments,
         Changed);
}

// This comes before every constructor, so that none of them runs twice.
[[gnu::used, gnu::section(".preinit_array")]] static void (*const AtStart)(
    int, char **, char **) = unprotectShadowGap;
