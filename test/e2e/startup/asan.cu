// CUDA needs addresses in AddressSanitizer's shadow gap, and gets them with no
// option. The user's own options still count, wherever they are given.
// RUN: %compile -fsanitize=address %s -o %t
// RUN: %t 'an argument' 2>&1 | FileCheck %s --check-prefixes=CHECK,OPEN
// RUN: env ASAN_OPTIONS=exitcode=7 sh -c '%t overflow; echo status $?' 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OPEN,STATUS
// RUN: env ASAN_OPTIONS=protect_shadow_gap=1 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,CLOSED

// RUN: %host-cxx -x c++ -DONLY_OPTIONS -c %s -o %t.options.o
// RUN: %compile -fsanitize=address %s -x none %t.options.o -o %t.own
// RUN: sh -c '%t.own overflow; echo status $?' 2>&1 | FileCheck %s --check-prefixes=CHECK,OPEN,STATUS

// CHECK: constructed
// CHECK-NOT: constructed
// OPEN: the gap is open for {{an argument|overflow}}
// CLOSED: the gap is closed
// STATUS: AddressSanitizer: heap-buffer-overflow
// STATUS: status 7

#ifdef ONLY_OPTIONS
// NOLINTNEXTLINE(readability-identifier-naming): the name is ASan's.
extern "C" const char *__asan_default_options() { return "exitcode=7"; }
#else
#include <cstdio>
#include <cstring>
#include <sys/mman.h>

[[gnu::constructor]] static void announce() { fputs("constructed\n", stderr); }

int main(int Argc, char **Argv) {
  void *const InGap = (void *)(1ULL << 40);
  const bool IsOpen =
      mmap(InGap, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == InGap;
  fprintf(stderr, "the gap is %s for %s\n", IsOpen ? "open" : "closed",
          Argv[Argc - 1]);
  volatile char *Bytes = new char[4];
  Bytes[strcmp(Argv[Argc - 1], "overflow") == 0 ? 4 : 3] = 1;
  delete[] Bytes;
}
#endif
