// Tells the host about a failed access, one thread at a time.

#ifndef CUDASAN_DEVICE_MAILBOX_H
#define CUDASAN_DEVICE_MAILBOX_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

// Volatile keeps the stores in order and one at a time, which saves registers.
using MappedRecord = CUDASAN_GLOBAL volatile abi::FaultRecord;

inline CUDASAN_GLOBAL volatile abi::Mailbox &mailbox() {
  return *asGlobal<volatile abi::Mailbox>(state().HostMailbox);
}

inline bool tryLockMailbox() {
  auto *Lock = reinterpret_cast<int *>(&state().DeviceScratch->MailboxLock);
  if (*asGlobal<volatile int>(Lock) == 0 &&
      __nvvm_atom_xchg_gen_i(Lock, 1) == 0)
    return true;
  sleepNanoseconds(2000);
  return false;
}

inline void unlockMailbox() {
  __nvvm_membar_sys();
  *asGlobal<volatile uint32_t>(&state().DeviceScratch->MailboxLock) = 0;
}

// The host polls the state while the kernel runs, so the record must be visible
// before the state is.
inline void publish(abi::MailboxState State) {
  __nvvm_membar_sys();
  mailbox().State = State;
  __nvvm_membar_sys();
}

inline void recordThread(MappedRecord &R) {
  R.Thread[0] = __nvvm_read_ptx_sreg_tid_x();
  R.Thread[1] = __nvvm_read_ptx_sreg_tid_y();
  R.Thread[2] = __nvvm_read_ptx_sreg_tid_z();
  R.Block[0] = __nvvm_read_ptx_sreg_ctaid_x();
  R.Block[1] = __nvvm_read_ptx_sreg_ctaid_y();
  R.Block[2] = __nvvm_read_ptx_sreg_ctaid_z();
  R.BlockSize[0] = __nvvm_read_ptx_sreg_ntid_x();
  R.BlockSize[1] = __nvvm_read_ptx_sreg_ntid_y();
  R.BlockSize[2] = __nvvm_read_ptx_sreg_ntid_z();
  R.GridSize[0] = __nvvm_read_ptx_sreg_nctaid_x();
  R.GridSize[1] = __nvvm_read_ptx_sreg_nctaid_y();
  R.GridSize[2] = __nvvm_read_ptx_sreg_nctaid_z();
}

// Returns the offset after the terminator.
inline uint32_t appendText(uint32_t Offset, const char *Text) {
#pragma nounroll
  for (; Text && *Text; ++Text)
    mailbox().Record.Text[Offset++] = *Text;
  mailbox().Record.Text[Offset] = 0;
  return Offset + 1;
}

// Follows the inlined calls, then the real ones. A chain that is too deep keeps
// its outermost frame in the last slot, since that names the kernel.
inline void recordCallChain(const abi::Location *Where, uint64_t Context,
                            uint32_t TextOffset) {
  MappedRecord &R = mailbox().Record;
  if (frameOf(Context) && (Context & abi::ContextIsOwnFrame))
    Context = frameOf(Context)->CallerContext;
  uint32_t Count = 0;
  while (Where) {
    if (Count + 1 < abi::MaxRecordedFrames ||
        (!Where->InlinedAt.get() && !frameOf(Context))) {
      R.Frames[Count].Line = Where->Line;
      R.Frames[Count].Column = Where->Column;
      R.Frames[Count].IsUserCode = Where->IsUserCode;
      ++Count;
      TextOffset = appendText(TextOffset, Where->Function.get());
      TextOffset = appendText(TextOffset, Where->File.get());
      TextOffset = appendText(TextOffset, Where->SourceLine.get());
    }
    Where = Where->InlinedAt.get();
    if (const abi::Frame *Caller = frameOf(Context); Caller && !Where) {
      Where = Caller->CallInProgress;
      Context = Caller->CallerContext;
    }
  }
  R.FrameCount = Count;
  R.Launch = Context;
}

// The host ends the process. Waiting for that, instead of trapping at once,
// keeps the program from running on with a dead context. The wait is bounded in
// case the host is stuck behind this kernel; the record survives the trap.
[[noreturn]] inline void failAndWait() {
  publish(abi::MailboxState::Failed);
  constexpr uint64_t PatienceNanoseconds = 5'000'000'000;
  const uint64_t Start = __nvvm_read_ptx_sreg_globaltimer();
  while (__nvvm_read_ptx_sreg_globaltimer() - Start < PatienceNanoseconds)
    sleepNanoseconds(100'000);
  __builtin_trap();
}

// If the read faults, the host finds the state still Probing.
inline void probe(uint64_t Address) {
  publish(abi::MailboxState::Probing);
  const uint32_t Byte = touch(Address);
  // Storing the byte makes the thread wait until the load has succeeded.
  mailbox().SawUntrackedMemory = Byte + 1;
  publish(abi::MailboxState::Idle);
  probedPageSlot(Address) = pageTag(Address);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_MAILBOX_H
