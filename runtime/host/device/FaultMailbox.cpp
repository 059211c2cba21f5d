#include "runtime/host/device/FaultMailbox.h"

using namespace cudasan;

FaultMailbox::FaultMailbox(BackendContext &Context, uint64_t Scratch)
    : Context(Context), Scratch(Scratch),
      Pages(std::make_unique<MailboxPages>()),
      OnDevice(reinterpret_cast<abi::Mailbox *>(
          Context.mapHostMemory(Pages.get(), sizeof(MailboxPages)))) {}

abi::MailboxState FaultMailbox::read() const {
  using abi::MailboxState;
  const auto Read = [this] {
    MailboxState Current = MailboxState::Idle;
    __atomic_load(&Pages->State, &Current, __ATOMIC_ACQUIRE);
    // A host thread that asks while a kernel is being stopped must go on to
    // report, and so block until the process ends.
    if (Current == MailboxState::Stop)
      return MailboxState::Failed;
    return Current == MailboxState::Suppressed ? MailboxState::Idle : Current;
  };
  if (const MailboxState Current = Read(); Current != MailboxState::Probing)
    return Current;
  if (!Context.hasFaulted())
    return MailboxState::Idle;
  // A probe may finish while we ask, so look again once the context is dead.
  return Read() == MailboxState::Probing ? MailboxState::Failed : Read();
}

void FaultMailbox::answer(abi::MailboxState Answer) {
  __atomic_store(&Pages->State, &Answer, __ATOMIC_RELEASE);
}

bool FaultMailbox::sawUntrackedMemory() const {
  return __atomic_load_n(&Pages->SawUntrackedMemory, __ATOMIC_RELAXED) != 0;
}

std::vector<uint64_t> FaultMailbox::countRecoveredThreads() const {
  std::vector<uint64_t> Threads(abi::MaxRecoveredSites);
  Context.read(Scratch + offsetof(abi::Scratch, RecoveredThreads),
               Threads.data(), Threads.size() * sizeof(uint64_t));
  return Threads;
}

void FaultMailbox::forgetFaults() {
  const std::vector<char> Zeros(offsetof(abi::Scratch, Watches));
  Context.write(Scratch, Zeros.data(), Zeros.size());
  Context.finishWrites();
}

void FaultMailbox::armWatch(uint32_t Number, uint32_t LaunchDigest) {
  const abi::Watch Armed = {LaunchDigest, 1};
  Context.write(Scratch + offsetof(abi::Scratch, Watches) +
                    Number * sizeof Armed,
                &Armed, sizeof Armed);
  Context.finishWrites();
}
