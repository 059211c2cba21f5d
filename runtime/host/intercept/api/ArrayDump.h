// cudasan::dump, of <cudasan/cudasan.h>.

#ifndef CUDASAN_HOST_INTERCEPT_API_ARRAYDUMP_H
#define CUDASAN_HOST_INTERCEPT_API_ARRAYDUMP_H

#include <cstddef>

namespace cudasan {

// Waits for the device, and prints Count elements. Type is the text of their
// type table; see runtime/abi/Types.h.
void dumpArray(const char *Type, const void *Begin, size_t Count);

} // namespace cudasan

#endif // CUDASAN_HOST_INTERCEPT_API_ARRAYDUMP_H
