// NVIDIA's driver API. It is loaded late, so that a machine with no driver gets
// a message in place of a loader error. These are the driver's own functions,
// found before the runtime wraps them.

#ifndef CUDASAN_HOST_BACKEND_GPUDRIVER_H
#define CUDASAN_HOST_BACKEND_GPUDRIVER_H

#include "runtime/abi/Version.h"
#include "runtime/host/support/Output.h"

#include <atomic>
#include <cuda.h>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <optional>

namespace cudasan {

// See Backend::aliasContext.
class ContextAliases {
public:
  void set(CUcontext Green, CUcontext Primary) {
    const std::lock_guard Lock(Mutex);
    Primaries.erase(Green);
    if (Primary)
      Primaries.emplace(Green, Primary);
    HasAny = !Primaries.empty();
  }

  CUcontext resolve(CUcontext Context) {
    if (!HasAny)
      return Context;
    const std::lock_guard Lock(Mutex);
    const auto Found = Primaries.find(Context);
    return Found == Primaries.end() ? Context : Found->second;
  }

private:
  std::mutex Mutex;
  std::map<CUcontext, CUcontext> Primaries;
  std::atomic<bool> HasAny = false;
};

struct Driver {
  mutable ContextAliases Aliases;
  void *Library = dlopen("libcuda.so.1", RTLD_NOW);

  // The first function that the library lacks.
  const char *Missing = nullptr;

  // An old driver, or a test's mock of one, counts as none.
  void *find(const char *Name) {
    void *Address = Library ? dlsym(Library, Name) : nullptr;
    if (Library && !Address) {
      Missing = Name;
      Library = nullptr;
    }
    return Address;
  }

// cuda.h's macros turn each name into that of its current version.
#define DRIVER_CALL(Name)                                                      \
  decltype(&::Name) Name = decltype(&::Name)(find(CUDASAN_QUOTE(Name)));
  DRIVER_CALL(cuArray3DGetDescriptor)
  DRIVER_CALL(cuCtxGetCurrent)
  DRIVER_CALL(cuCtxGetDevice)
  DRIVER_CALL(cuCtxGetId)
  DRIVER_CALL(cuCtxGetLimit)
  DRIVER_CALL(cuCtxPopCurrent)
  DRIVER_CALL(cuCtxPushCurrent)
  DRIVER_CALL(cuCtxSetLimit)
  DRIVER_CALL(cuCtxSynchronize)
  DRIVER_CALL(cuDeviceGetAttribute)
  DRIVER_CALL(cuEventCreate)
  DRIVER_CALL(cuEventQuery)
  DRIVER_CALL(cuEventRecord)
  DRIVER_CALL(cuEventSynchronize)
  DRIVER_CALL(cuFuncGetAttribute)
  DRIVER_CALL(cuFuncGetModule)
  DRIVER_CALL(cuFuncGetName)
  DRIVER_CALL(cuFuncGetParamInfo)
  DRIVER_CALL(cuFuncSetAttribute)
  DRIVER_CALL(cuGetErrorName)
  DRIVER_CALL(cuGraphChildGraphNodeGetGraph)
  DRIVER_CALL(cuGraphDestroy)
  DRIVER_CALL(cuGraphEventRecordNodeGetEvent)
  DRIVER_CALL(cuGraphEventWaitNodeGetEvent)
  DRIVER_CALL(cuGraphExecKernelNodeSetParams)
  DRIVER_CALL(cuGraphGetNodes)
  DRIVER_CALL(cuGraphKernelNodeGetAttribute)
  DRIVER_CALL(cuGraphKernelNodeGetParams)
  DRIVER_CALL(cuGraphMemcpyNodeGetParams)
  DRIVER_CALL(cuGraphMemsetNodeGetParams)
  DRIVER_CALL(cuGraphNodeGetDependencies)
  DRIVER_CALL(cuGraphNodeGetType)
  DRIVER_CALL(cuGraphRetainUserObject)
  DRIVER_CALL(cuKernelGetFunction)
  DRIVER_CALL(cuLaunchKernel)
  DRIVER_CALL(cuLaunchKernelEx)
  DRIVER_CALL(cuMemAlloc)
  DRIVER_CALL(cuMemFree)
  DRIVER_CALL(cuMemFreeAsync)
  DRIVER_CALL(cuMemFreeHost)
  DRIVER_CALL(cuMemGetInfo)
  DRIVER_CALL(cuMemHostAlloc)
  DRIVER_CALL(cuMemHostGetDevicePointer)
  DRIVER_CALL(cuMemHostRegister)
  DRIVER_CALL(cuMemcpyDtoHAsync)
  DRIVER_CALL(cuMemcpyHtoDAsync)
  DRIVER_CALL(cuMemsetD2D8Async)
  DRIVER_CALL(cuMemsetD32Async)
  DRIVER_CALL(cuModuleGetFunction)
  DRIVER_CALL(cuModuleGetGlobal)
  DRIVER_CALL(cuModuleLoadData)
  DRIVER_CALL(cuPointerGetAttributes)
  DRIVER_CALL(cuStreamCreate)
  DRIVER_CALL(cuStreamGetCaptureInfo)
  DRIVER_CALL(cuStreamGetCtx)
  DRIVER_CALL(cuStreamGetFlags)
  DRIVER_CALL(cuStreamGetId)
  DRIVER_CALL(cuStreamQuery)
  DRIVER_CALL(cuStreamSynchronize)
  DRIVER_CALL(cuStreamUpdateCaptureDependencies)
  DRIVER_CALL(cuStreamWaitEvent)
  DRIVER_CALL(cuThreadExchangeStreamCaptureMode)
  DRIVER_CALL(cuUserObjectCreate)
#undef DRIVER_CALL

// These may be null.
#define OPTIONAL_CALL(Name)                                                    \
  decltype(&::Name) Name =                                                     \
      decltype(&::Name)(Library ? dlsym(Library, #Name) : nullptr);
  OPTIONAL_CALL(cuTensorMapEncodeIm2col)
  OPTIONAL_CALL(cuTensorMapEncodeTiled)
#undef OPTIONAL_CALL
};

// Decides what a call's failure means in one context.
class ResultCheck {
public:
  // Own is a stream of ours, which never fails while the context lives.
  ResultCheck(const Driver &D, const CUstream &Own) : D(D), Own(Own) {}

  // Returns false if the context has ended, or the program has broken a
  // capture. The program's own calls then fail too, and a kernel's report must
  // still be printed. Any other failure would leave the checks wrong, so it is
  // fatal.
  bool operator()(CUresult Status, const char *Purpose) const {
    if (Status == CUDA_SUCCESS)
      return true;
    if (Status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        Status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || hasContextEnded())
      return false;
    const char *Name = nullptr;
    fatal(std::string("CUDA refused to ") + Purpose + ": " +
          (D.cuGetErrorName(Status, &Name) == CUDA_SUCCESS
               ? Name
               : "error " + std::to_string(Status)));
  }

  bool hasContextEnded() const {
    const CUresult Status = D.cuStreamQuery(Own);
    return Status != CUDA_SUCCESS && Status != CUDA_ERROR_NOT_READY;
  }

private:
  const Driver &D;
  const CUstream &Own;
};

class ContextScope {
public:
  ContextScope(const Driver &D, CUcontext Context)
      : D(D), IsPushed(D.cuCtxPushCurrent(Context) == CUDA_SUCCESS) {}
  ContextScope(const ContextScope &) = delete;
  ~ContextScope() {
    if (IsPushed)
      D.cuCtxPopCurrent(nullptr);
  }

private:
  const Driver &D;
  const bool IsPushed;
};

// Allows the calls that would otherwise invalidate a capture in progress. A
// green context stays current, since its default streams are its own.
class QuietScope {
public:
  QuietScope(const Driver &D, CUcontext Context) : D(D) {
    if (CUcontext Found = nullptr; D.cuCtxGetCurrent(&Found) != CUDA_SUCCESS ||
                                   D.Aliases.resolve(Found) != Context)
      Current.emplace(D, Context);
    D.cuThreadExchangeStreamCaptureMode(&Mode);
  }
  QuietScope(const QuietScope &) = delete;
  ~QuietScope() { D.cuThreadExchangeStreamCaptureMode(&Mode); }

private:
  const Driver &D;
  std::optional<ContextScope> Current;
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUDRIVER_H
