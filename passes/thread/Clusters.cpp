#include "passes/thread/Clusters.h"

#include "runtime/abi/Threads.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace cudasan;

Value *thread::mappedPointerOf(const Access &A) {
  if (!A.IsMapped || isa<CallInst>(A.Inst))
    return nullptr;
  return A.Inst->getOperand(isa<StoreInst>(A.Inst) ? 1 : 0);
}

bool thread::hasMappedAccesses(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    return any_of(accessesOf(I), mappedPointerOf);
  });
}

Value *thread::emitOwner(IRBuilderBase &B, const Access &A) {
  const auto Read = [&B](Intrinsic::ID Register) {
    return B.CreateIntrinsic(Register, {});
  };
  Value *Mapped = mappedPointerOf(A);
  Value *Rank =
      Mapped ? B.CreateIntrinsic(Intrinsic::nvvm_getctarank,
                                 {B.CreateAddrSpaceCast(Mapped, B.getPtrTy())})
             : Read(Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank);
  Value *Owner = Read(Intrinsic::nvvm_read_ptx_sreg_clusterid_z);
  for (const auto &[Count, Index] :
       {std::pair{Intrinsic::nvvm_read_ptx_sreg_nclusterid_y,
                  Intrinsic::nvvm_read_ptx_sreg_clusterid_y},
        {Intrinsic::nvvm_read_ptx_sreg_nclusterid_x,
         Intrinsic::nvvm_read_ptx_sreg_clusterid_x}})
    Owner = B.CreateAdd(B.CreateMul(Owner, Read(Count)), Read(Index));
  Owner =
      B.CreateMul(Owner, Read(Intrinsic::nvvm_read_ptx_sreg_cluster_nctarank));
  Owner = B.CreateAdd(Owner, B.CreateAdd(Rank, B.getInt32(1)));
  Value *Fits = B.CreateICmpULE(Owner, B.getInt32(~0U >> abi::OwnerShift));
  return B.CreateOr(
      B.CreateSelect(Fits, B.CreateShl(Owner, abi::OwnerShift), B.getInt32(0)),
      Mapped ? abi::IsMapped : 0);
}

Value *thread::emitIsOwnBlockAmong(IRBuilderBase &B, Value *Ranks) {
  Value *Own =
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank, {});
  return B.CreateTrunc(B.CreateLShr(B.CreateZExt(Ranks, Own->getType()), Own),
                       B.getInt1Ty());
}
