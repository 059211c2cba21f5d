// A run that checked no kernel says so, and does not look like a clean one.
// RUN: %compile %s -o %t
// RUN: %t 2>&1 | FileCheck %s

// CHECK: =={{[0-9]+}}==CudaSanitizer: warning: no checked kernel ran

#include "Scenario.h"

SCENARIO(onlyCopies) { EXPECT(sum(iota(8), 8) == triangle(8)); }
