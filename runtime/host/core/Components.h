// The state of the process and the features that work on it. The classes of
// this folder carry out the program's calls on them.

#ifndef CUDASAN_HOST_CORE_COMPONENTS_H
#define CUDASAN_HOST_CORE_COMPONENTS_H

#include "runtime/host/calls/HostBuffers.h"
#include "runtime/host/calls/TensorMapProbes.h"
#include "runtime/host/calls/TextureTracker.h"
#include "runtime/host/debug/Debugger.h"
#include "runtime/host/debug/Dumps.h"
#include "runtime/host/debug/UserTool.h"
#include "runtime/host/direct/DirectLauncher.h"
#include "runtime/host/direct/DirectNodes.h"
#include "runtime/host/events/ObserverList.h"
#include "runtime/host/leaks/LeakChecker.h"
#include "runtime/host/memory/StreamOrderedAllocator.h"
#include "runtime/host/pools/UserPools.h"
#include "runtime/host/races/StreamRaces.h"
#include "runtime/host/streams/StreamOrder.h"
#include "runtime/host/tally/LaunchTracker.h"
#include "runtime/host/tally/RunSummary.h"
#include "runtime/host/thread/ThreadChecks.h"
#include "runtime/host/uninit/MarkScanner.h"
#include "runtime/host/uninit/TensorPoison.h"
#include "runtime/host/uninit/UnusedMemory.h"
#include "runtime/host/uninit/UnwrittenOperands.h"

namespace cudasan {

struct Components {
  explicit Components(std::unique_ptr<Backend> Cuda);
  Components(const Components &) = delete;

  // Adds those of RegisterObserver. Call it before the first event.
  void addRegisteredObservers();

  ObserverList Observers;
  AllocationRegistry Registry;
  Reporter Reports{Observers};
  ForeignMemory Foreign{Registry};
  StreamOrderedAllocator StreamOrdered{Registry};
  GraphKeeper Graphs{Registry.backend()};

  // The observers that need a place in the order, or that the core also calls
  // by name. It does so for a step that returns a decision, or that must come
  // between two others.
  UserPools Pools{Registry, Foreign, Reports};
  StreamOrder Order{Reports};
  StreamRaces Races{Registry, Reports, Graphs, [this](uint64_t Address) {
                      return Pools.findRegion(Address);
                    }};
  HostBuffers Host{Registry, Reports};
  TensorMapProbes TensorMaps{Registry.backend()};
  TextureTracker Textures{Registry};
  UninitTracker Uninit{Registry};
  MarkScanner Scans{Registry, Uninit};
  TensorPoison Poison{Registry, Uninit};
  UnusedMemory Unused{Registry, Uninit};
  UnwrittenOperands Operands{
      Registry, Uninit, Reports,
      [this](uint64_t Address) { return Pools.findRegion(Address); }};
  LaunchTracker Launches{Reports.filter()};
  ThreadChecks Threads;
  RunSummary Summary{Registry, Launches.tally()};
  DirectLauncher Direct;
  DirectNodes DirectInGraphs{Registry.backend(), Graphs};
  DumpPrinter Dumps;
  UserTool Tool;
  LeakChecker Leaks{Registry, Foreign, Reports};
  Debugger Debug{Registry.backend()};

  std::vector<std::unique_ptr<Observer>> Registered;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_COMPONENTS_H
