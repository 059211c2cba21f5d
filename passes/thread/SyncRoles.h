// Decides what each of the program's instructions is to cuda-race. Above all:
// which atomic and volatile accesses synchronize, and which only carry data.

#ifndef CUDASAN_PASSES_THREAD_SYNCROLES_H
#define CUDASAN_PASSES_THREAD_SYNCROLES_H

#include "passes/access/Access.h"
#include "passes/calls/CallBoundary.h"
#include "passes/support/Config.h"

namespace cudasan::thread {

struct SyncRole {
  // The instruction's accesses go into the history.
  bool IsRecorded = false;
  // See abi::AccessKind and abi::AccessUse.
  bool IsGuard = false, Observes = false, Polls = false;
  bool Releases = false;
  bool Acquires = false;
  // The release or acquire is through no known flag, and has its own fence.
  bool IsLoose = false;
  // It waits at an mbarrier, in a loop that does nothing else.
  bool Spins = false;
  // The release or acquire is part of a cooperative grid's barrier.
  bool IsGridBarrier = false;
  // The instruction calls code that may synchronize unseen.
  bool IsOpaque = false;
};

// Call this before any check is added. A role stays with each copy of its
// instruction.
void assignRoles(llvm::Module &M, const CallBoundaries &Boundaries,
                 const Config &Cfg);
SyncRole syncRoleOf(const llvm::Instruction &I);
// Keeps the access out of the history, unless it may be to a flag.
void stopRecording(llvm::Instruction &I);

// Whether no other thread could write what A touches.
bool isPrivate(const Access &A);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_SYNCROLES_H
