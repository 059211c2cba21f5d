// A cudasan tool that prints what a program does to memory:
//
//   cudasan-clang++ -O2 -fcudasan-tool=trace.cu app.cu && ./a.out
//
// The host's calls are printed as they happen. The kernels' events are kept on
// the device, and printed at the end with their totals.

#include <cudasan/tool.h>

#include <algorithm>
#include <cstdio>
#include <map>

using namespace cudasan::tool;

// The first three are the kinds of access.
enum Happening : unsigned char {
  Read,
  Write,
  Atomic,
  Barrier,
  Entry,
  Exit,
  Happenings
};

struct Event {
  const Site *Where;
  const void *Address;
  size_t Size;
  uint3 Block, Thread;
  Happening What;
  Space In;
};

constexpr unsigned long long Capacity = 1 << 16;

struct cudasan_state {
  unsigned long long Count;
  unsigned long long Totals[Happenings];
  Event Events[Capacity];
};

static __device__ void record(Happening What, const Site *Where,
                              const Access &A = {}) {
  atomicAdd(&state().Totals[What], 1);
  if (const auto Index = atomicAdd(&state().Count, 1); Index < Capacity)
    state().Events[Index] = {Where,     A.Address, A.Size, blockIdx,
                             threadIdx, What,      A.In};
}

__device__ void cudasan_on_access(const Access &A) {
  record(Happening(A.What), A.Where, A);
}
__device__ void cudasan_on_barrier(const Site &At) { record(Barrier, &At); }
__device__ void cudasan_on_kernel_entry(const Site &At) { record(Entry, &At); }
__device__ void cudasan_on_kernel_exit(const Site &At) { record(Exit, &At); }

void cudasan_on_allocation(const Allocation &A) {
  printf("%s of %zu bytes at %p\n", A.Call, A.Size, A.Address);
}

void cudasan_on_free(const Allocation &A) { cudasan_on_allocation(A); }

void cudasan_on_copy(const Copy &C) {
  printf("%s of %zu bytes to %p from %p\n", C.Call, C.Size, C.To, C.From);
}

void cudasan_on_launch(const Launch &L) {
  printf("launch of %s with (%u,%u,%u) blocks of (%u,%u,%u)\n", L.Kernel,
         L.Grid[0], L.Grid[1], L.Grid[2], L.Block[0], L.Block[1], L.Block[2]);
}

void cudasan_on_report(const Report &R) { printf("report of %s\n", R.Kind); }

static void print(const Event &E, const Place &At) {
  constexpr const char *Names[] = {"read",    "write", "atomic",
                                   "barrier", "entry", "exit"};
  constexpr const char *Spaces[] = {"global", "shared", "constant"};
  printf("%s:%u: block (%u,%u,%u) thread (%u,%u,%u): %s", At.File.c_str(),
         At.Line, E.Block.x, E.Block.y, E.Block.z, E.Thread.x, E.Thread.y,
         E.Thread.z, Names[E.What]);
  if (E.What < Barrier)
    printf(" of %zu bytes at %s %p", E.Size, Spaces[int(E.In)], E.Address);
  putchar('\n');
}

void cudasan_on_device_end(const cudasan_state &Trace, const Device &D) {
  std::map<const Site *, Place> Places;
  for (size_t I = 0; I < std::min(Trace.Count, Capacity); ++I) {
    const Event &E = Trace.Events[I];
    if (!Places.count(E.Where))
      Places[E.Where] = D.find(E.Where);
    print(E, Places[E.Where]);
  }
  if (Trace.Count > Capacity)
    printf("%llu later events were dropped\n", Trace.Count - Capacity);
  printf("%llu reads, %llu writes, %llu atomics, %llu barriers, %llu entries, "
         "%llu exits\n",
         Trace.Totals[Read], Trace.Totals[Write], Trace.Totals[Atomic],
         Trace.Totals[Barrier], Trace.Totals[Entry], Trace.Totals[Exit]);
}
