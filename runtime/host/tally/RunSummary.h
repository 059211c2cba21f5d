// Says at exit whether kernels used memory with no known bounds, and under the
// option verbosity how much was checked.

#ifndef CUDASAN_HOST_TALLY_RUNSUMMARY_H
#define CUDASAN_HOST_TALLY_RUNSUMMARY_H

#include "runtime/host/events/Observer.h"
#include "runtime/host/tally/LaunchTally.h"

namespace cudasan {

class RunSummary final : public Observer {
public:
  RunSummary(AllocationRegistry &Registry, LaunchTally &Tally)
      : Registry(Registry), Tally(Tally) {}

  void onExit() override;

private:
  AllocationRegistry &Registry;
  LaunchTally &Tally;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_RUNSUMMARY_H
