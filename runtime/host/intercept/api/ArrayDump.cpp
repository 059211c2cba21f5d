#include "runtime/host/intercept/api/ArrayDump.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/process/Process.h"
#include "runtime/host/support/Addresses.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

using namespace cudasan;

constexpr char DumpCall[] = "cudasan::dump";

// Reports a range that cannot be read. Unlike a copy, a dump makes no call by
// which CUDA would judge the memory that the runtime does not know.
static bool canDump(Sanitizer &S, uint64_t Address, uint64_t Size) {
  const BadAccess Access = {abi::AccessType::Read, Size};
  if (!S.Copies.checkRange(Address, Access, DumpCall))
    return false;
  const std::optional<Allocation> A = S.Foreign.findCurrent(Address);
  const std::optional<MemoryRange> Range =
      A ? MemoryRange{A->bounds().Begin, A->bounds().End - A->bounds().Begin,
                      true}
        : S.Registry.backend().findRange(Address);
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
  S.Reports.report(R);
  return false;
}

void cudasan::dumpArray(const char *Type, const void *Begin, size_t Count) {
  constexpr uint64_t MaxBytes = uint64_t(16) << 20;
  Sanitizer &S = sanitizer();
  const uint64_t Address = addressOf(Begin);
  const std::optional<TypeTable> Table = TypeTable::parse(Type);
  const uint64_t Size =
      Table ? Table->Types.at(Table->Values.at(0).Type).Size : 0;
  if (!Table || !Size)
    return warn(
        "cudasan::dump cannot print elements of a type that has no size");
  const uint64_t Total = multiplyAdd(Size, Count, 0);
  if (Total && !canDump(S, Address, Total))
    return;

  const std::optional<Allocation> A = S.Registry.find(Address);
  std::shared_ptr<Device> Owner = A ? S.Registry.findDevice(A->Owner) : nullptr;
  Owner = Owner ? Owner : S.Registry.currentDevice();
  if (Owner)
    Owner->context().waitUntilIdle();
  S.Faults.reportAfterWait();

  std::string Copy(std::min({Total, Size * options().DumpElements, MaxBytes}),
                   0);
  if (Total &&
      !(Owner && Owner->context().read(Address, Copy.data(), Copy.size())))
    return warn("cudasan::dump cannot read the device's memory");
  ValueBytes Bytes = {Copy};
  S.Uninit.review();
  if (const std::optional<Allocation> Now = S.Registry.find(Address);
      Now && Total)
    Bytes.Unwritten =
        listUnwrittenBytes(*Owner, *Now, Address, Address + Copy.size());
  printReport(formatArrayDump(*Table, Bytes, Address, Count,
                              symbolize(captureStack())));
}
