// Sends each event to the observers, in the order in which they were added. The
// list is complete before the first event, so sending takes no lock.

#ifndef CUDASAN_HOST_EVENTS_OBSERVERLIST_H
#define CUDASAN_HOST_EVENTS_OBSERVERLIST_H

#include "runtime/host/events/Observer.h"

#include <algorithm>

namespace cudasan {

// Device and Reporter lie below this folder. They reach the list through the
// two base classes.
class ObserverList final : public KernelObserver, public ReportObserver {
public:
  void add(Observer &Added) { Observers.push_back(&Added); }

  // As in notify(&Observer::onAllocate, A).
  template <class Event, class... Arguments>
  void notify(Event Which, Arguments &&...Given) const {
    for (Observer *Each : Observers)
      (Each->*Which)(Given...);
  }

  bool followsStreams() const {
    return std::any_of(Observers.begin(), Observers.end(),
                       [](const Observer *O) { return O->followsStreams(); });
  }

  void beforeModuleBind(Device &D, const KernelInfo &Info,
                        abi::ModuleState &State) override {
    notify(&Observer::beforeModuleBind, D, Info, State);
  }
  void afterModuleBind(Device &D, KernelInfo &Info) override {
    notify(&Observer::afterModuleBind, D, Info);
  }
  void onReport(const Report &R) override { notify(&Observer::onReport, R); }
  void onTerminate(const Report *Cause, Device *Failed) override {
    notify(&Observer::onTerminate, Cause, Failed);
  }

private:
  std::vector<Observer *> Observers;
};

} // namespace cudasan

#endif // CUDASAN_HOST_EVENTS_OBSERVERLIST_H
