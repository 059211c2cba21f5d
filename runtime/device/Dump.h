// Writes an entry of the dump log.

#ifndef CUDASAN_DEVICE_DUMP_H
#define CUDASAN_DEVICE_DUMP_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

inline bool isChosen(const uint32_t (&Filter)[3], uint32_t X, uint32_t Y,
                     uint32_t Z) {
  return Filter[0] == abi::AnyIndex ||
         (Filter[0] == X && Filter[1] == Y && Filter[2] == Z);
}

inline uint32_t sizeWithTerminator(const char *Text) {
  uint32_t Size = 0;
  while (Text[Size++]) {
  }
  return Size;
}

inline volatile char *copyBytes(volatile char *To, const volatile void *From,
                                uint32_t Size) {
#pragma nounroll
  for (uint32_t I = 0; I < Size; ++I)
    *To++ = static_cast<const volatile char *>(From)[I];
  return To;
}

inline uint64_t fetchAndAdd(uint64_t &Counter, uint64_t Step) {
  return __nvvm_atom_add_gen_ll(reinterpret_cast<long long *>(&Counter),
                                static_cast<long long>(Step));
}

// Null if the dump must be dropped.
inline volatile abi::DumpEntry *reserveDump(uint32_t Size) {
  const abi::DumpsState &Dumps = state().Dumps;
  const uint64_t Number = fetchAndAdd(Dumps.Counts->Asked, 1);
  if (Number < Dumps.Limit)
    if (const uint64_t Offset = fetchAndAdd(Dumps.Counts->Reserved, Size);
        Offset + Size <= abi::DumpLog::Capacity)
      return reinterpret_cast<abi::DumpEntry *>(Dumps.Log->Entries + Offset);
  if (Number <= Dumps.Limit)
    static_cast<volatile abi::DumpLog *>(Dumps.Log)->HasDropped = 1;
  return nullptr;
}

inline void dump(const void *Begin, uint64_t Size, const char *Type,
                 const char *File, uint32_t Line, const char *Text) {
  const abi::DumpsState &Dumps = state().Dumps;
  const int Thread[] = {__nvvm_read_ptx_sreg_tid_x(),
                        __nvvm_read_ptx_sreg_tid_y(),
                        __nvvm_read_ptx_sreg_tid_z()};
  const int Block[] = {__nvvm_read_ptx_sreg_ctaid_x(),
                       __nvvm_read_ptx_sreg_ctaid_y(),
                       __nvvm_read_ptx_sreg_ctaid_z()};
  if (!Dumps.Log || !isChosen(Dumps.Thread, Thread[0], Thread[1], Thread[2]) ||
      !isChosen(Dumps.Block, Block[0], Block[1], Block[2]))
    return;
  // Most threads of a large launch need go no further.
  if (static_cast<volatile uint64_t &>(Dumps.Counts->Asked) > Dumps.Limit) {
    fetchAndAdd(Dumps.Counts->Asked, 1);
    return;
  }
  const uint32_t Copied =
      Size < abi::DumpLog::MaxValueSize ? Size : abi::DumpLog::MaxValueSize;
  const uint32_t TypeSize = sizeWithTerminator(Type);
  const uint32_t FileSize = sizeWithTerminator(File);
  const uint32_t TextSize = sizeWithTerminator(Text);
  const uint32_t EntrySize =
      (sizeof(abi::DumpEntry) + Copied + TypeSize + FileSize + TextSize + 7) &
      -8;
  volatile abi::DumpEntry *Entry = reserveDump(EntrySize);
  if (!Entry)
    return;
  Entry->Line = Line;
  Entry->CopiedSize = Copied;
  Entry->Misalignment = reinterpret_cast<uint64_t>(Begin) % sizeof abi::Poison;
  for (int I = 0; I < 3; ++I) {
    Entry->Thread[I] = Thread[I];
    Entry->Block[I] = Block[I];
  }
  volatile char *Next =
      copyBytes(reinterpret_cast<volatile char *>(Entry + 1), Begin, Copied);
  Next = copyBytes(Next, Type, TypeSize);
  copyBytes(copyBytes(Next, File, FileSize), Text, TextSize);
  __nvvm_membar_sys();
  Entry->EntrySize = EntrySize;
  __nvvm_membar_sys();
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_DUMP_H
