#include "runtime/host/debug/Dumps.h"

#include "runtime/abi/Dumps.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/StackTrace.h"
#include "runtime/host/support/Text.h"

#include <cstring>
#include <utility>

using namespace cudasan;

namespace {
// One device's log. Any thread may call it.
class DeviceDumps final : public DeviceAttachment {
public:
  explicit DeviceDumps(DeviceMemory &Memory);

  const abi::DumpsState &state() const { return State; }
  // Prints the new entries, with no CUDA call. If LooksForPoison, a word of
  // poison is shown as unwritten.
  void print(bool LooksForPoison);
  // The device must be idle.
  void printDroppedCount();

private:
  struct alignas(4096) LogPages : abi::DumpLog {};

  DeviceMemory &Memory;
  const std::unique_ptr<LogPages> Log = std::make_unique<LogPages>();
  abi::DumpsState State = {};

  std::mutex Mutex;
  uint64_t Offset = 0, Printed = 0;
  bool HasSaidDropped = false;
};
} // namespace

static void setFilter(uint32_t (&Filter)[3], const Coordinates &Chosen) {
  for (size_t I = 0; I < 3; ++I)
    Filter[I] = Chosen ? (*Chosen)[I] : abi::AnyIndex;
}

DeviceDumps::DeviceDumps(DeviceMemory &Memory) : Memory(Memory) {
  State.Log = reinterpret_cast<abi::DumpLog *>(
      Memory.mapHostMemory(Log.get(), sizeof(LogPages)));
  State.Counts = reinterpret_cast<abi::DumpCounts *>(
      Memory.allocate(sizeof(abi::DumpCounts)));
  if (!State.Log || !State.Counts)
    fatal("CUDA refused the memory that CUDASAN_DUMP needs");
  State.Limit = options().DumpLimit;
  setFilter(State.Thread, options().DumpThread);
  setFilter(State.Block, options().DumpBlock);
}

static void markPoisonWords(ValueBytes &Bytes, uint32_t Misalignment) {
  constexpr size_t Word = sizeof abi::Poison;
  Bytes.Unwritten.resize(Bytes.Data.size());
  for (size_t At = -Misalignment % Word; At + Word <= Bytes.Data.size();
       At += Word)
    if (std::memcmp(&Bytes.Data[At], &abi::Poison, Word) == 0)
      std::fill_n(Bytes.Unwritten.begin() + ptrdiff_t(At), Word, true);
}

static std::string formatEntry(const abi::DumpEntry &Entry,
                               bool LooksForPoison) {
  const auto *Data = reinterpret_cast<const char *>(&Entry + 1);
  const char *Type = Data + Entry.CopiedSize;
  const char *File = Type + std::strlen(Type) + 1;
  const char *Expression = File + std::strlen(File) + 1;
  ValueBytes Bytes = {{Data, Entry.CopiedSize}};
  if (LooksForPoison)
    markPoisonWords(Bytes, Entry.Misalignment);
  const std::optional<TypeTable> Table = TypeTable::parse(Type);
  return shortPath(File, workingDirectory()) + ":" +
         std::to_string(Entry.Line) + ": " +
         nameThread({Entry.Thread[0], Entry.Thread[1], Entry.Thread[2]},
                    {Entry.Block[0], Entry.Block[1], Entry.Block[2]}) +
         ": " + printable(Expression) + " = " +
         (Table ? Table->format(Table->Values.at(0), Bytes,
                                options().DumpElements)
                : "<of unknown type>") +
         "\n";
}

void DeviceDumps::print(bool LooksForPoison) {
  const std::lock_guard Lock(Mutex);
  const bool HasDropped = __atomic_load_n(&Log->HasDropped, __ATOMIC_ACQUIRE);
  std::string Text;
  while (Offset + sizeof(abi::DumpEntry) <= abi::DumpLog::Capacity) {
    const auto *Entry =
        reinterpret_cast<const abi::DumpEntry *>(Log->Entries + Offset);
    const uint32_t Size = __atomic_load_n(&Entry->EntrySize, __ATOMIC_ACQUIRE);
    if (Size == 0)
      break;
    Text += formatEntry(*Entry, LooksForPoison);
    Offset += Size;
    ++Printed;
  }
  if (!Text.empty())
    printReport(Text);
  // The count may never come, if a report ends the process.
  if (HasDropped && !std::exchange(HasSaidDropped, true))
    note("CUDASAN_DUMP is dropping values: it keeps at most dump_limit=" +
         std::to_string(State.Limit) + ", in " +
         std::to_string(abi::DumpLog::Capacity >> 20) +
         " MiB; choose fewer with dump_block and dump_thread");
}

void DeviceDumps::printDroppedCount() {
  abi::DumpCounts Counts = {};
  Memory.read(reinterpret_cast<uint64_t>(State.Counts), &Counts, sizeof Counts);
  const std::lock_guard Lock(Mutex);
  if (Counts.Asked > Printed)
    note("CUDASAN_DUMP dropped " + std::to_string(Counts.Asked - Printed) +
         " of " + counted(Counts.Asked, "value"));
}

void DumpPrinter::beforeModuleBind(Device &D, const KernelInfo &Info,
                                   abi::ModuleState &State) {
  if (Info.UsesDumps && !D.features().find<DeviceDumps>())
    State.Dumps =
        D.features().attach(std::make_unique<DeviceDumps>(D.context())).state();
}

void DumpPrinter::onPoll(Device &D) {
  if (auto *Dumps = D.features().find<DeviceDumps>())
    Dumps->print(/*LooksForPoison=*/tracksUninit(D));
}

void DumpPrinter::onDeviceEnd(Device &D, DeviceEnd) {
  if (auto *Dumps = D.features().find<DeviceDumps>())
    Dumps->printDroppedCount();
}

std::string cudasan::formatArrayDump(const TypeTable &Table,
                                     const ValueBytes &Bytes, uint64_t Address,
                                     uint64_t Count, const Stack &Where) {
  Member Element = Table.Values.at(0);
  const uint64_t Size = Table.Types.at(Element.Type).Size;
  std::string Text;
  if (const auto User =
          std::find_if(Where.begin(), Where.end(),
                       [](const StackFrame &F) { return F.IsUserCode; });
      User != Where.end())
    Text = shortPath(User->File, workingDirectory()) + ":" +
           std::to_string(User->Line) + ": ";
  Text += counted(Count, "element") + " of " + Element.Spelling + " at " +
          hex(Address) + ":\n";
  uint64_t Index = 0;
  for (; Index * Size < Bytes.Data.size(); ++Index) {
    Element.BitOffset = Index * Size * 8;
    Text += "    [" + std::to_string(Index) +
            "] = " + Table.format(Element, Bytes, options().DumpElements) +
            "\n";
  }
  if (Index < Count)
    Text += "    <" + std::to_string(Count - Index) +
            " more dropped; see the option dump_elements>\n";
  return Text;
}
