// Stops the failing thread for a debugger or a core dump. The thread keeps the
// mailbox locked, so no other fails meanwhile.

#ifndef CUDASAN_DEVICE_STOP_H
#define CUDASAN_DEVICE_STOP_H

#include "runtime/device/Mailbox.h"

extern "C" const uint32_t __cudasan_stops_in_callers;

namespace cudasan::device {

__attribute__((noinline)) inline bool isAskedToStop() {
  if (!state().MayStop || !scratch().MailboxLock ||
      mailbox().State < abi::MailboxState::Break)
    return false;
  MappedRecord &R = mailbox().Record;
  return R.Thread[0] == uint32_t(__nvvm_read_ptx_sreg_tid_x()) &&
         R.Thread[1] == uint32_t(__nvvm_read_ptx_sreg_tid_y()) &&
         R.Thread[2] == uint32_t(__nvvm_read_ptx_sreg_tid_z()) &&
         R.Block[0] == uint32_t(__nvvm_read_ptx_sreg_ctaid_x()) &&
         R.Block[1] == uint32_t(__nvvm_read_ptx_sreg_ctaid_y()) &&
         R.Block[2] == uint32_t(__nvvm_read_ptx_sreg_ctaid_z());
}

CUDASAN_COLD inline void awaitExit() {
  publish(abi::MailboxState::Resumed);
  while (mailbox().State == abi::MailboxState::Resumed)
    sleepNanoseconds(100'000);
}

CUDASAN_INLINE inline void stop() {
  if (mailbox().State == abi::MailboxState::Break) {
    __builtin_debugtrap();
    awaitExit();
  }
  __builtin_trap();
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_STOP_H
