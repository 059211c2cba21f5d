// Turns the signals that a kernel raises into the end of its grid, or into a
// message. Those of other code go to whichever handler was there before.

#ifndef CUDASAN_CPU_SIMT_FAULTS_H
#define CUDASAN_CPU_SIMT_FAULTS_H

#include "runtime/cpu/simt/Stacks.h"

#include <csignal>

namespace cudasan::cpu::simt {

// Lets the calling thread run kernels while it lives. The handler runs on
// SignalStack, since the kernel's own stack may be full.
class FaultScope {
public:
  explicit FaultScope(const Stack &SignalStack);
  ~FaultScope();
  FaultScope(const FaultScope &) = delete;
  FaultScope &operator=(const FaultScope &) = delete;

private:
  stack_t PreviousStack;
  sigset_t PreviousMask;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_FAULTS_H
