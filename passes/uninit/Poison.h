// Emits the poison pattern (see runtime/abi/Contents.h): tests for it, and
// fills with it.

#ifndef CUDASAN_PASSES_UNINIT_POISON_H
#define CUDASAN_PASSES_UNINIT_POISON_H

#include "passes/support/Config.h"

#include "llvm/IR/IRBuilder.h"

namespace cudasan::uninit {

// What Size bytes of poison hold, Offset bytes after the start of a word.
llvm::Constant *poisonBytes(llvm::LLVMContext &Context, uint64_t Offset,
                            uint64_t Size);

// Whether Unit, an i8, i16 or i32, is the poison of the place that is Offset
// bytes after Pointer. emitMayBePoison is quicker, and may err towards true.
llvm::Value *emitIsPoison(llvm::IRBuilderBase &B, llvm::Value *Unit,
                          llvm::Value *Pointer, llvm::Align Alignment,
                          uint64_t Offset);
llvm::Value *emitMayBePoison(llvm::IRBuilderBase &B, llvm::Value *Unit,
                             llvm::Value *Pointer, llvm::Align Alignment,
                             uint64_t Offset);

// Whether no byte of C is one of the pattern's.
bool isFreeOfPoison(llvm::Constant &C, const llvm::DataLayout &DL);

// Whether V is the result of single-precision arithmetic on a GPU. Such a NaN
// has no payload, so it is never the poison.
bool isComputedFloat(const llvm::Value &V, const Config &Cfg);

// Fills a local with the poison. The stores are exempt from checks.
void emitLocalFill(llvm::Instruction &Before, llvm::Value *Pointer,
                   llvm::Value *Size, llvm::Align Alignment);

// Has the threads of each block fill these variables, and wait for each other,
// as they enter Body.
void poisonSharedMemory(llvm::BasicBlock &Body,
                        llvm::ArrayRef<llvm::GlobalVariable *> Variables);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_POISON_H
