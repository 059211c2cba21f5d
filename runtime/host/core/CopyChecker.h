// Takes the copies, fills and other calls that name a range of memory. CUDA
// sees redzones and quarantined memory as valid, so the runtime must check the
// range.

#ifndef CUDASAN_HOST_CORE_COPYCHECKER_H
#define CUDASAN_HOST_CORE_COPYCHECKER_H

#include "runtime/host/core/Synchronizer.h"

namespace cudasan {

class CopyChecker {
public:
  CopyChecker(Components &Parts, FaultHandler &Faults, Synchronizer &Sync)
      : Parts(Parts), Faults(Faults), Sync(Sync) {}

  // Checks both sides, and calls Real unless the program recovers from a bug.
  cudaError_t perform(const Transfer &T, const CopyCall &Call, RealCall Real);
  cudaError_t performAll(const std::vector<Transfer> &Batch,
                         const CopyCall &Call, RealCall Real);

  // Checks one side of a copy or a fill by the call Name, which is in Stream
  // unless that is null. Returns false if the call must be skipped.
  bool checkRange(uint64_t Address, BadAccess Access, const char *Name,
                  cudaStream_t Stream = nullptr, const Operand *Of = nullptr);
  // The same for each operand of a library's function.
  bool checkOperands(const LibraryCall &Call);
  // The same for a call that takes a range of an allocation without touching
  // it.
  bool checkExtent(uint64_t Address, uint64_t Size, const char *Name);
  // Reports an access at Offset that leaves a __device__ variable of Size
  // bytes.
  void checkVariable(uint64_t Size, uint64_t Offset, BadAccess Access,
                     const char *Name);

private:
  std::optional<Allocation> findEntered(uint64_t Address, uint64_t Size);
  bool reportRange(const Allocation &A, uint64_t Address, BadAccess Access,
                   const char *Name, const Operand *Of = nullptr);
  std::optional<AddressRange> findLiveObject(uint64_t Address);
  bool fitsInPlainAllocations(const LibraryCall &Call);
  bool isScattered(const Operand &Batch);
  bool checkTransfer(const Transfer &T, const CopyCall &Call);
  cudaError_t submit(const Transfer *Batch, size_t Count, const CopyCall &Call,
                     RealCall Real);
  bool blocksHost(const Transfer &T, const CopyCall &Call);

  Components &Parts;
  FaultHandler &Faults;
  Synchronizer &Sync;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_COPYCHECKER_H
