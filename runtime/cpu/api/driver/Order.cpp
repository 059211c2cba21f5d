// The driver's calls that order work: streams, events and graphs.

#include "runtime/cpu/api/Graph.h"
#include "runtime/cpu/api/driver/Export.h"

using namespace cudasan::cpu::api;

static cudaError_t destroyStream(cudaStream_t Handle) {
  return call([&] {
    Stream::at(Handle).Owner.requireHealthy();
    delete &Stream::at(Handle);
  });
}
EXPORT(cuStreamDestroy, destroyStream)

static cudaError_t getStreamContext(cudaStream_t Handle, Device **Context) {
  return call([&] { deref(Context) = &streamFor(Handle).Owner; });
}
EXPORT_PTSZ(cuStreamGetCtx, getStreamContext)

EXPORT(cuStreamCreate, cudaStreamCreateWithFlags)
EXPORT(cuStreamCreateWithPriority, cudaStreamCreateWithPriority)
EXPORT_PTSZ(cuStreamGetPriority, cudaStreamGetPriority)
EXPORT_PTSZ(cuStreamGetFlags, cudaStreamGetFlags)
EXPORT_PTSZ(cuStreamGetId, cudaStreamGetId)
EXPORT_PTSZ(cuStreamGetDevice, cudaStreamGetDevice)
EXPORT_PTSZ(cuStreamQuery, cudaStreamQuery)
EXPORT_PTSZ(cuStreamSynchronize, cudaStreamSynchronize)
EXPORT_PTSZ(cuStreamWaitEvent, cudaStreamWaitEvent)
EXPORT_PTSZ(cuStreamAddCallback, cudaStreamAddCallback)
EXPORT_PTSZ(cuLaunchHostFunc, cudaLaunchHostFunc)

EXPORT(cuEventCreate, cudaEventCreateWithFlags)
EXPORT(cuEventDestroy, cudaEventDestroy)
EXPORT(cuEventQuery, cudaEventQuery)
EXPORT(cuEventSynchronize, cudaEventSynchronize)
EXPORT(cuEventElapsedTime, cudaEventElapsedTime)
EXPORT_PTSZ(cuEventRecord, cudaEventRecord)
EXPORT_PTSZ(cuEventRecordWithFlags, cudaEventRecordWithFlags)

EXPORT_PTSZ(cuStreamBeginCapture, cudaStreamBeginCapture)
EXPORT_PTSZ(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph)
EXPORT_PTSZ(cuStreamEndCapture, cudaStreamEndCapture)
EXPORT_PTSZ(cuStreamIsCapturing, cudaStreamIsCapturing)
EXPORT_PTSZ(cuStreamGetCaptureInfo, cudaStreamGetCaptureInfo)
EXPORT_PTSZ(cuStreamUpdateCaptureDependencies,
            cudaStreamUpdateCaptureDependencies)
EXPORT(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode)

EXPORT(cuGraphCreate, cudaGraphCreate)
EXPORT(cuGraphClone, cudaGraphClone)
EXPORT(cuGraphDestroy, destroyGraph)
EXPORT(cuGraphDestroyNode, destroyNode)
EXPORT(cuGraphGetNodes, cudaGraphGetNodes)
EXPORT(cuGraphGetRootNodes, cudaGraphGetRootNodes)
EXPORT(cuGraphGetEdges, cudaGraphGetEdges)
EXPORT(cuGraphNodeGetType, cudaGraphNodeGetType)
EXPORT(cuGraphNodeGetDependencies, cudaGraphNodeGetDependencies)
EXPORT(cuGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes)
EXPORT(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags)
EXPORT_PTSZ(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams)
EXPORT(cuGraphExecUpdate, cudaGraphExecUpdate)
EXPORT(cuGraphExecDestroy, destroyExec)
EXPORT_PTSZ(cuGraphUpload, cudaGraphUpload)
EXPORT_PTSZ(cuGraphLaunch, cudaGraphLaunch)
