#include "runtime/host/leaks/LeakChecker.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;

// The reset frees the memory, but the program never did.
void LeakChecker::findLeaksAtReset(Device &D) {
  Foreign.dropAllStale();
  const std::vector<Report> HeapLeaks = D.limits().findHeapLeaks();
  AllocationMap Lost;
  const AllocationRegistry::Locked All = Registry.lock();
  for (const auto &[Begin, A] : All->all())
    if (A.Owner == D.id().Serial && A.canLeak() && !A.outlivesContext())
      Lost.add(A);
  for (const std::vector<Report> &Found : {diagnoseLeaks(Lost), HeapLeaks})
    EarlyLeaks.insert(EarlyLeaks.end(), Found.begin(), Found.end());
}

void LeakChecker::onDeviceEnd(Device &D, DeviceEnd Why) {
  if (!options().DetectLeaks)
    return;
  if (Why == DeviceEnd::Reset)
    return findLeaksAtReset(D);
  // Static destructors may yet free the host's allocations, but not the heap's.
  const std::vector<Report> HeapLeaks = D.limits().findHeapLeaks();
  const AllocationRegistry::Locked Guard = Registry.lock();
  EarlyLeaks.insert(EarlyLeaks.end(), HeapLeaks.begin(), HeapLeaks.end());
}

void LeakChecker::reportLeaks() {
  if (!options().DetectLeaks)
    return;
  std::vector<Report> Leaks;
  {
    const AllocationRegistry::Locked All = Registry.lock();
    Leaks = diagnoseLeaks(*All);
    Leaks.insert(Leaks.end(), EarlyLeaks.begin(), EarlyLeaks.end());
  }
  Reports.dieUnlessHidden(Leaks);
}
