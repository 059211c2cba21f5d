// Decides whether a launch can use its kernel's direct copy (see
// runtime/abi/Direct.h). Any thread may call it.

#ifndef CUDASAN_HOST_DIRECT_DIRECTKERNEL_H
#define CUDASAN_HOST_DIRECT_DIRECTKERNEL_H

#include "runtime/host/device/KernelCache.h"
#include "runtime/host/direct/Premises.h"
#include "runtime/host/direct/Proof.h"

#include <map>
#include <mutex>

namespace cudasan::direct {

// What a launch's memory is like.
struct LaunchMemory {
  // The bounds of the live object that a pointer is in, if nothing can change
  // them before the kernel ends.
  direct::FindBounds FindBounds;
  // Called just before the launch of a copy that may look up other bounds.
  FunctionRef<void()> PrepareLookUps;
  LaunchHistory History;
};

// Gives the copy to CUDA, with these arguments. Returns false if it cannot.
using StartCopy = FunctionRef<bool(KernelCopy &, void **Arguments)>;

// Says why a launch is not direct, if the options ask for that.
void explainRefusal(const KernelInfo &Info, std::string_view Why);

class DirectKernel final : public KernelAttachment {
public:
  DirectKernel(Plan Obligations, std::unique_ptr<KernelCopy> Copy,
               const abi::ContentsScratch *Scratch);

  // Launches the copy and returns an empty string, or returns why it cannot.
  std::string launch(const LaunchFacts &Launch, size_t ArgumentCount,
                     uint32_t Digest, const LaunchMemory &Memory,
                     StartCopy Start);

private:
  const Proof *findProof(const LaunchFacts &Launch);
  std::string checkObligations(const LaunchFacts &Launch,
                               const LaunchMemory &Memory);

  const Plan Obligations;
  const std::unique_ptr<KernelCopy> Copy;
  std::vector<abi::PlanNode> Inputs;
  Premises OfFastBody;

  std::mutex Mutex;
  // By the launch's shape and the values of Inputs.
  std::map<std::vector<int64_t>, Proof> Proofs;
  std::vector<int64_t> Key;
  // The work that proofs may still take.
  int64_t Credit;
};

} // namespace cudasan::direct

#endif // CUDASAN_HOST_DIRECT_DIRECTKERNEL_H
