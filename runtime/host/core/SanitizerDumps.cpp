// The Sanitizer's handling of cudasan::dump.

#include "runtime/host/core/Sanitizer.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

using namespace cudasan;

constexpr char DumpCall[] = "cudasan::dump";

// Unlike a copy, a dump has no CUDA call to judge the memory that we do not
// know.
bool Sanitizer::canDump(uint64_t Address, uint64_t Size) {
  const BadAccess Access = {abi::AccessType::Read, Size};
  if (!checkRange(Address, Access, DumpCall))
    return false;
  const std::optional<Allocation> A = Foreign.findCurrent(Address);
  const std::optional<MemoryRange> Range =
      A ? MemoryRange{A->Begin, A->Size, true}
        : Known.backend().findRange(Address);
  const uint64_t Offset = Range ? Address - Range->Begin : 0;
  if (Range && Offset <= Range->Size && Size <= Range->Size - Offset)
    return true;
  Report R =
      diagnoseCall(Range                         ? ErrorKind::ApiOutOfBounds
                   : Address < abi::NullPageSize ? ErrorKind::NullDereference
                                                 : ErrorKind::WildAccess,
                   {DumpCall, captureStack()}, Address, nullptr);
  R.Access = Access;
  if (Range) {
    R.Nearest.emplace().Begin = Range->Begin;
    R.Nearest->End = Range->Begin + Range->Size;
  }
  Reports.report(R);
  return false;
}

void Sanitizer::dumpArray(const char *Type, uint64_t Address, uint64_t Count) {
  constexpr uint64_t MaxBytes = uint64_t(16) << 20;
  const std::optional<TypeTable> Table = TypeTable::parse(Type);
  const uint64_t Size =
      Table ? Table->Types.at(Table->Values.at(0).Type).Size : 0;
  if (!Table || !Size)
    return warn(
        "cudasan::dump cannot print elements of a type that has no size");
  uint64_t Total = 0;
  if (__builtin_mul_overflow(Size, Count, &Total))
    Total = UINT64_MAX;
  if (Total && !canDump(Address, Total))
    return;

  const std::optional<Allocation> A = Known.find(Address);
  std::shared_ptr<Device> Owner = A ? Known.findDevice(A->Owner) : nullptr;
  Owner = Owner ? Owner : Known.currentDevice();
  if (Owner)
    Owner->context().waitUntilIdle();
  reportAfterWait();
  std::string Copy(std::min({Total, Size * options().DumpElements, MaxBytes}),
                   0);
  if (Total &&
      !(Owner && Owner->context().read(Address, Copy.data(), Copy.size())))
    return warn("cudasan::dump cannot read the device's memory");
  ValueBytes Bytes = {Copy};
  Tracked.review();
  if (const std::optional<Allocation> Now = Known.find(Address); Now && Total)
    Bytes.Unwritten =
        listUnwrittenBytes(*Owner, *Now, Address, Address + Copy.size());
  printReport(formatArrayDump(*Table, Bytes, Address, Count,
                              symbolize(captureStack())));
}
