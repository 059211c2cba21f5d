// Assertions, statistics and debug output.
//
// LLVM's own depend on NDEBUG, and a release of LLVM has no -debug-only and
// prints nothing for -stats. The macros here work in every build.

#ifndef CUDASAN_PASSES_SUPPORT_DEBUG_H
#define CUDASAN_PASSES_SUPPORT_DEBUG_H

#include "llvm/ADT/Statistic.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

// Users' compiles test the condition too, so keep it cheap.
#define CUDASAN_ASSERT(Condition, Message)                                     \
  ((Condition) ? void()                                                        \
               : llvm::reportFatalInternalError(                               \
                     "cudasan: assertion failed: " Message))

// Defines a counter, which -cudasan-stats prints. Topic is the folder's name.
#define CUDASAN_STATISTIC(Name, Topic, Description)                            \
  static llvm::TrackingStatistic Name("cudasan-" Topic, #Name, Description)

// Prints one line if -cudasan-debug names Topic. Join its parts with <<.
#define CUDASAN_DEBUG(Cfg, Topic, Parts)                                       \
  ((Cfg).debugs(Topic)                                                         \
       ? void(llvm::errs() << "cudasan-" Topic ": " << Parts << '\n')          \
       : void())

#endif // CUDASAN_PASSES_SUPPORT_DEBUG_H
