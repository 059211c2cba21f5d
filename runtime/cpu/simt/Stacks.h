// The stacks of one block's fibers. One thread uses a pool at a time.

#ifndef CUDASAN_CPU_SIMT_STACKS_H
#define CUDASAN_CPU_SIMT_STACKS_H

#include <cstddef>
#include <vector>

namespace cudasan::cpu::simt {

// Address space that costs memory only once it is touched. Failure is fatal.
char *reserveMemory(size_t Size);

struct Stack {
  static constexpr size_t GuardSize = 64 << 10;

  char *Begin;
  char *End;
  // If not, the guard is ordinary memory, and hasOverflowed has to be asked.
  bool GuardFaults;

  bool hasOverflowed() const;
};

class StackPool {
public:
  // Makes all stacks free, and from now on at least Size bytes long.
  void reset(size_t Size);

  // The stack that was released last comes first, as it is in the cache.
  Stack acquire() {
    if (Free.empty())
      grow();
    const Stack Result = Free.back();
    Free.pop_back();
    return Result;
  }
  void release(const Stack &S) { Free.push_back(S); }

private:
  void grow();

  size_t StackSize = 0;
  std::vector<Stack> All;
  std::vector<Stack> Free;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_STACKS_H
