// cudasan_mark_written, cudasan_mark_unwritten and cudasan_assert_written, of
// <cudasan/cudasan.h>.

#ifndef CUDASAN_HOST_INTERCEPT_API_WRITTENRANGES_H
#define CUDASAN_HOST_INTERCEPT_API_WRITTENRANGES_H

#include <cstddef>
#include <cstdint>

namespace cudasan {

// Request is an abi::RangeRequest. This first waits for the legacy stream.
void handleRange(uint32_t Request, const void *Begin, size_t Size);

} // namespace cudasan

#endif // CUDASAN_HOST_INTERCEPT_API_WRITTENRANGES_H
