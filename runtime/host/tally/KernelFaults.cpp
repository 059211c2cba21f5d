#include "runtime/host/tally/KernelFaults.h"

using namespace cudasan;

// Null for any other error.
static const char *describeFault(cudaError_t Error) {
  switch (Error) {
#define FAULT(Name, Meaning)                                                   \
  case Name:                                                                   \
    return Meaning " (" #Name ")";
    FAULT(cudaErrorIllegalAddress, "accessed an illegal address")
    FAULT(cudaErrorMisalignedAddress, "accessed a misaligned address")
    FAULT(cudaErrorInvalidAddressSpace, "accessed the wrong address space")
    FAULT(cudaErrorIllegalInstruction, "ran an illegal instruction")
    FAULT(cudaErrorInvalidPc, "jumped to an invalid address")
    FAULT(cudaErrorHardwareStackError, "overflowed or corrupted its stack")
    FAULT(cudaErrorAssert, "failed an assertion")
    FAULT(cudaErrorLaunchFailure, "trapped, or raised an exception")
    FAULT(cudaErrorLaunchTimeout, "ran past the device's time limit")
    FAULT(cudaErrorTensorMemoryLeak, "ended with tensor memory allocated")
    FAULT(cudaErrorContained, "made an invalid access to a peer's memory")
    FAULT(cudaErrorECCUncorrectable, "met a memory error")
    FAULT(cudaErrorNvlinkUncorrectable, "met an NVLink error")
    FAULT(cudaErrorMpsClientTerminated, "was ended by the MPS server")
    FAULT(cudaErrorExternalDevice, "was ended by an external device's error")
#undef FAULT
  default:
    return nullptr;
  }
}

bool cudasan::isKernelFault(cudaError_t Error) { return describeFault(Error); }

bool cudasan::isTrap(cudaError_t Error) {
  return Error == cudaErrorAssert || Error == cudaErrorLaunchFailure;
}

Report
cudasan::diagnoseKernelFault(cudaError_t Error,
                             const std::vector<PendingLaunch> &Suspects) {
  Report R;
  R.Kind = ErrorKind::KernelFault;
  R.Fault = describeFault(Error);
  for (const auto &[Kernel, Where] : Suspects)
    R.Suspects.push_back({Kernel->Symbol.empty()
                              ? "<unknown>"
                              : launchName(demangle(Kernel->Symbol)),
                          symbolize(Where)});
  if (Suspects.empty()) {
    R.Explanation = "no launch that cudasan saw was pending";
    return R;
  }
  R.Where = R.Suspects.front().Where;
  if (Suspects.size() > 1)
    R.Explanation = "CUDA does not say which kernel it was; "
                    "CUDA_LAUNCH_BLOCKING=1 tells them apart";
  else if (!isTrap(Error) &&
           Suspects.front().Kernel->Covered == Coverage::Checked)
    R.Explanation = "no check caught it; -Rpass-missed=cudasan lists the "
                    "accesses that have none";
  return R;
}
