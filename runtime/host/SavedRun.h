// Saves what happens for `cudasan run`, in the format of docs/nightly.md. Each
// record is one write, so that it outlives a crash. Without CUDASAN_RUN_DIR
// these do nothing. Any thread may call them.

#ifndef CUDASAN_HOST_SAVEDRUN_H
#define CUDASAN_HOST_SAVEDRUN_H

#include "runtime/host/Report.h"

namespace cudasan::saved {

bool isEnabled();

void message(const char *Type, const std::string &Text);
void report(const Report &R);
// Only the first launch of each sort is saved.
void checkedLaunch(bool ChecksUninit, bool ChecksThreads);
void suppression(const std::string &Rule, const std::string &File,
                 unsigned Line, bool IsUsed);

} // namespace cudasan::saved

#endif // CUDASAN_HOST_SAVEDRUN_H
