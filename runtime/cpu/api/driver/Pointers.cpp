// The driver's calls that say what a pointer points to.

#include "runtime/cpu/api/Modules.h"
#include "runtime/cpu/api/driver/Export.h"

using namespace cudasan::cpu::api;

namespace {
// As it is made, it describes memory that CUDA does not know.
struct Pointee {
  bool isKnown() const { return Size != 0; }

  uint64_t Begin = 0, Size = 0, Id = 0;
  Device *Owner = nullptr;
  unsigned Type = 0;
  bool IsManaged = false;
};
} // namespace

static Pointee findPointee(uint64_t Address) {
  if (const Allocation *A = findAllocation(Address); A && A->isClaimed())
    return {A->Begin,
            A->Size,
            A->Serial,
            &A->Owner,
            A->isHostMemory() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
            A->Kind == MemoryKind::Managed};
  if (const auto *V = findVariableAt(Address))
    return {addressOf(V->Address), V->Size, addressOf(V->Address),
            &selectedDevice(), CU_MEMORYTYPE_DEVICE};
  return {};
}

static cudaError_t getAddressRange(uint64_t *Begin, size_t *Size,
                                   uint64_t Address) {
  return call([&] {
    currentDevice();
    const Pointee P = findPointee(Address);
    require(P.isKnown(), cudaError_t(CUDA_ERROR_NOT_FOUND));
    setIfWanted(Begin, P.Begin);
    setIfWanted(Size, P.Size);
  });
}
EXPORT(cuMemGetAddressRange, getAddressRange)

static bool isOnHost(const Pointee &P) {
  return P.Type != CU_MEMORYTYPE_DEVICE || P.IsManaged;
}

template <class T> static void answerWith(void *Answer, T Value) {
  deref(static_cast<T *>(Answer)) = Value;
}

static void describePointer(void *Answer, CUpointer_attribute Which,
                            uint64_t Address, const Pointee &P) {
  switch (Which) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return answerWith(Answer, P.Owner);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return answerWith(Answer, P.Type);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return answerWith(Answer, P.isKnown() ? Address : 0);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return answerWith(Answer, isOnHost(P) ? Address : 0);
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return answerWith(Answer, P.Id);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return answerWith<int>(Answer, P.IsManaged);
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return answerWith(Answer, P.Owner ? P.Owner->Ordinal : CU_DEVICE_INVALID);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return answerWith(Answer, P.Begin);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return answerWith(Answer, P.Size);
  case CU_POINTER_ATTRIBUTE_MAPPED:
    return answerWith<int>(Answer, P.isKnown());
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
  case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    return answerWith(Answer, 0);
  default:
    unsupported("pointer attribute " + std::to_string(Which));
  }
}

static cudaError_t getPointerAttribute(void *Answer, CUpointer_attribute Which,
                                       uint64_t Address) {
  return call([&] {
    const Pointee P = findPointee(Address);
    require(P.isKnown());
    require(Which != CU_POINTER_ATTRIBUTE_HOST_POINTER || isOnHost(P));
    describePointer(Answer, Which, Address, P);
  });
}
EXPORT(cuPointerGetAttribute, getPointerAttribute)

// This form does not fail for memory that CUDA does not know.
static cudaError_t getPointerAttributes(unsigned Count,
                                        CUpointer_attribute *Which,
                                        void **Answers, uint64_t Address) {
  return call([&] {
    require(Count != 0 && Which && Answers);
    const Pointee P = findPointee(Address);
    for (unsigned I = 0; I != Count; ++I)
      describePointer(Answers[I], Which[I], Address, P);
  });
}
EXPORT(cuPointerGetAttributes, getPointerAttributes)
