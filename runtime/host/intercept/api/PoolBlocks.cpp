// cudasan_pool_allocate and cudasan_pool_free, of <cudasan/cudasan.h>.

#include "runtime/host/process/Process.h"
#include "runtime/host/support/Addresses.h"

using namespace cudasan;

// Every release keeps this name and signature.
extern "C" __attribute__((visibility("default"))) void
__cudasan_pool(int IsLive, const void *Begin, size_t Size, const char *Name) {
  if (!Begin)
    return;
  if (IsLive)
    sanitizer().Pools.allocate({Begin, Size}, std::nullopt, Name ? Name : "",
                               "cudasan_pool_allocate");
  else
    sanitizer().Pools.release(addressOf(Begin), "cudasan_pool_free");
}
