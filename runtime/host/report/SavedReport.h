// A report as a record of a saved run.

#ifndef CUDASAN_HOST_REPORT_SAVEDREPORT_H
#define CUDASAN_HOST_REPORT_SAVEDREPORT_H

#include "runtime/host/report/Report.h"

namespace cudasan::saved {

// IsFinal says that nothing which the program would have done next is checked.
void report(const Report &R, bool IsFinal = false);

} // namespace cudasan::saved

#endif // CUDASAN_HOST_REPORT_SAVEDREPORT_H
