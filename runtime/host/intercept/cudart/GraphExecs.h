// The hooks of calls that decide which kernels a graph's launch runs.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_GRAPHEXECS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_GRAPHEXECS_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

template <class Call, class... Arguments>
cudaError_t cudaStreamBeginCapture(const Call &C, Arguments... Given) {
  sanitizer().graphKernels().SeesCaptures = true;
  return C.Real(Given...);
}

template <class... Arguments>
HOOK(cudaStreamBeginCaptureToGraph, Arguments... Given) {
  return cudaStreamBeginCapture(C, Given...);
}

inline void defineExec(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  GraphListing Listing;
  sanitizer().registry().backend().listKernels(Graph, Listing);
  sanitizer().graphKernels().define(Exec, Listing);
}

#define INSTANTIATES(Name, Type)                                               \
  HOOK(Name, cudaGraphExec_t *Exec, cudaGraph_t Graph, Type How) {             \
    return then(C.Real(Exec, Graph, How), [&] { defineExec(*Exec, Graph); });  \
  }
INSTANTIATES(cudaGraphInstantiate, unsigned long long)
INSTANTIATES(cudaGraphInstantiateWithFlags, unsigned long long)
INSTANTIATES(cudaGraphInstantiateWithParams, cudaGraphInstantiateParams *)
#undef INSTANTIATES

HOOK(cudaGraphExecUpdate, cudaGraphExec_t Exec, cudaGraph_t Graph,
     cudaGraphExecUpdateResultInfo *Info) {
  return then(C.Real(Exec, Graph, Info), [&] { defineExec(Exec, Graph); });
}

HOOK(cudaGraphNodeSetEnabled, cudaGraphExec_t Exec, cudaGraphNode_t Node,
     unsigned IsEnabled) {
  return then(C.Real(Exec, Node, IsEnabled), [&] {
    sanitizer().graphKernels().setEnabled(Exec, Node, IsEnabled);
  });
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_GRAPHEXECS_H
