// The process's one Sanitizer, and the moments at which it must look for
// reports.

#ifndef CUDASAN_HOST_PROCESS_PROCESS_H
#define CUDASAN_HOST_PROCESS_PROCESS_H

#include "runtime/host/core/Sanitizer.h"

namespace cudasan {

// Created on first use, and never destroyed.
Sanitizer &sanitizer();

// From now on a failed access is reported even if the program never looks. Call
// it once CUDA is initialized, so that our exit handler runs before CUDA's.
void startWatching();

// Whether the process was forked from one that had used CUDA. It cannot use
// CUDA, and its copies of the runtime's locks may be held for good.
bool isForkedChild();

} // namespace cudasan

#endif // CUDASAN_HOST_PROCESS_PROCESS_H
