// The host memory in which a device's threads post their fault records, and the
// state on the device that decides whether they post. Any thread may call it,
// and it takes no lock.

#ifndef CUDASAN_HOST_DEVICE_FAULTMAILBOX_H
#define CUDASAN_HOST_DEVICE_FAULTMAILBOX_H

#include "runtime/abi/Device.h"
#include "runtime/common/BackendContext.h"

namespace cudasan {

class FaultMailbox {
public:
  // Scratch is the address of the device's abi::Scratch.
  FaultMailbox(BackendContext &Context, uint64_t Scratch);

  // The address for kernels to use. Null if CUDA refused to map the mailbox.
  abi::Mailbox *onDevice() const { return OnDevice; }

  // Returns Idle, Failed or Posted: a thread that is probing an address counts
  // as Failed if the probe has ended the context, and else as Idle. Only then
  // does this call CUDA.
  abi::MailboxState read() const;
  const abi::FaultRecord &record() const { return Pages->Record; }
  void answer(abi::MailboxState Answer);

  bool sawUntrackedMemory() const;
  // For each recovered site, how many threads have failed there.
  std::vector<uint64_t> countRecoveredThreads() const;
  // Lets the sites that have failed post again. The device must be idle.
  void forgetFaults();
  // The launch's first thread to touch memory under watch Number will post.
  void armWatch(uint32_t Number, uint32_t LaunchDigest);

private:
  struct alignas(4096) MailboxPages : abi::Mailbox {};

  BackendContext &Context;
  const uint64_t Scratch;
  const std::unique_ptr<MailboxPages> Pages;
  abi::Mailbox *const OnDevice;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_FAULTMAILBOX_H
