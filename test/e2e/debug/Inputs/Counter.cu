// A tool with a static constructor, and a name that the program also uses.

#include <cudasan/tool.h>

#include <cstdio>
#include <vector>

using namespace cudasan::tool;

struct cudasan_state {
  unsigned Atomics;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it must run once.
int Launches = puts("the tool starts") * 0;
static std::vector<std::string> Kinds;

__device__ void cudasan_on_access(const Access &A) {
  atomicAdd(&state().Atomics, A.What == Kind::Atomic);
}

void cudasan_on_launch(const Launch &) { ++Launches; }
void cudasan_on_report(const Report &R) { Kinds.emplace_back(R.Kind); }

void cudasan_on_device_end(const cudasan_state &State, const Device &) {
  printf("%u atomics\n", State.Atomics);
}

void cudasan_on_exit() {
  printf("%d launches, %s\n", Launches,
         Kinds.empty() ? "no report" : Kinds[0].c_str());
}
