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

inline void unlockMailbox() {
  __nvvm_membar_sys();
  scratch().MailboxLock = 0;
}

inline bool tryLockMailbox() {
  if (scratch().MailboxLock == 0 &&
      __nvvm_atom_xchg_gen_i(asGeneric<int>(&scratch().MailboxLock), 1) == 0) {
    if (mailbox().State != abi::MailboxState::Posted)
      return true;
    unlockMailbox();
  }
  sleepNanoseconds(2000);
  return false;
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

// How much of the record is in use.
struct Cursor {
  uint32_t Frames;
  uint32_t Text;
};

// Follows the inlined calls, then the real ones. A chain that is too deep keeps
// its outermost frame in the last slot, since that names the kernel.
CUDASAN_COLD inline uint32_t recordCallChain(const abi::Location *Where,
                                             uint64_t Context, uint32_t Limit,
                                             volatile Cursor &Used) {
  MappedRecord &R = mailbox().Record;
  if (frameOf(Context) && (Context & abi::ContextIsOwnFrame))
    Context = frameOf(Context)->CallerContext;
  uint32_t Count = 0;
  while (Where) {
    if (Count + 1 < Limit || (!Where->InlinedAt.get() && !frameOf(Context))) {
      R.Frames[Used.Frames].Line = Where->Line;
      R.Frames[Used.Frames].Column = Where->Column;
      R.Frames[Used.Frames].IsUserCode = Where->IsUserCode;
      R.Frames[Used.Frames].IgnoredChecks = Where->IgnoredChecks;
      Used.Frames = Used.Frames + 1;
      ++Count;
      Used.Text = appendText(Used.Text, Where->Function.get());
      Used.Text = appendText(Used.Text, Where->File.get());
      Used.Text = appendText(Used.Text, Where->SourceLine.get());
    }
    Where = Where->InlinedAt.get();
    if (const abi::Frame *Caller = frameOf(Context); Caller && !Where) {
      Where = Caller->CallInProgress;
      Context = Caller->CallerContext;
    }
  }
  return Count;
}

// Leaves the record for the host, and unlocks the mailbox.
inline void post(uint32_t Index) {
  mailbox().Record.Index = Index;
  publish(abi::MailboxState::Posted);
  unlockMailbox();
}

// The host ends the process. Waiting for that, instead of trapping at once,
// keeps the program from running on with a dead context. The wait is bounded in
// case the host is stuck behind this kernel; the record survives the trap.
// It returns only if the shadow was out of date, or the fault is suppressed.
inline void failAndWait() {
  publish(abi::MailboxState::Failed);
  constexpr uint64_t PatienceNanoseconds = 5'000'000'000;
  const uint64_t Start = __nvvm_read_ptx_sreg_globaltimer();
  while (mailbox().State == abi::MailboxState::Failed) {
    if (__nvvm_read_ptx_sreg_globaltimer() - Start > PatienceNanoseconds)
      __builtin_trap();
    sleepNanoseconds(100'000);
  }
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
