// The host runtime below its entry points. Each member takes one kind of call
// in terms that suit any CUDA API, and raises the events of events/Observer.h.
//
// Any thread may call the members, from start-up until the last static
// destructor. A call that finds a bug returns only if the program recovers.

#ifndef CUDASAN_HOST_CORE_SANITIZER_H
#define CUDASAN_HOST_CORE_SANITIZER_H

#include "runtime/host/core/CopyChecker.h"
#include "runtime/host/core/Launcher.h"
#include "runtime/host/core/MappingTracker.h"
#include "runtime/host/core/MemoryTracker.h"
#include "runtime/host/core/Teardown.h"

namespace cudasan {

struct Sanitizer : Components {
  using Components::Components;

  FaultHandler Faults{*this};
  Synchronizer Sync{*this, Faults};
  MemoryTracker Memory{*this, Faults, Sync};
  MappingTracker Mappings{*this};
  CopyChecker Copies{*this, Faults, Sync};
  Launcher Kernels{*this, Sync};
  Teardown Exit{*this, Faults, Sync};
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_SANITIZER_H
