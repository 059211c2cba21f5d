#include "runtime/host/core/Components.h"

using namespace cudasan;

Components::Components(std::unique_ptr<Backend> Cuda)
    : Registry(std::move(Cuda)) {
  // Where the order matters:
  // - Pools may find that a fault is a use after free, which Order refines.
  // - Operands judges a call's result before Uninit allows for its writes.
  // - Uninit publishes an allocation's marks before Tool hears of the memory.
  // - Launches, Threads, Races, Summary and Direct print at exit in this order.
  // - Tool reads its state from the device before Debug makes the kernel trap.
  for (Observer *Each : std::initializer_list<Observer *>{
           &Pools,   &Order,  &Operands,       &Uninit,     &Scans,
           &Poison,  &Unused, &Launches,       &Threads,    &Races,
           &Summary, &Direct, &DirectInGraphs, &Dumps,      &Tool,
           &Leaks,   &Debug,  &Host,           &TensorMaps, &Textures})
    Observers.add(*Each);
}

void Components::addRegisteredObservers() {
  Registered = ObserverFactory::createAll({Registry, Reports});
  for (const std::unique_ptr<Observer> &Each : Registered)
    Observers.add(*Each);
}
