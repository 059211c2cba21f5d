// Writes a report as text. Its first and last lines are a contract with users.

#include "runtime/host/report/Report.h"

#include "runtime/common/FoldName.h"
#include "runtime/host/support/Text.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

using namespace cudasan;
using abi::ObjectKind;

const char *cudasan::nameOf(ErrorKind Kind) {
  constexpr const char *Names[] = {
#define ERROR_KIND(Enumerator, Name, Meaning) Name,
#include "runtime/common/ErrorKinds.def"
  };
  return Names[size_t(Kind)];
}

static std::string nameAccess(const BadAccess &A) {
  constexpr const char *Kinds[] = {"",
                                   "volatile ",
                                   "atomic ",
                                   "asynchronous ",
                                   "",
                                   "",
                                   "block-scoped atomic ",
                                   "asynchronous "};
  return Kinds[size_t(A.Kind)] +
         std::string(A.Type == abi::AccessType::Read ? "READ" : "WRITE");
}

static std::string nameWait(std::optional<uint32_t> WarpMask) {
  return WarpMask ? "a warp operation with mask " + hex(*WarpMask)
                  : "a barrier";
}

static std::string quotedName(const std::string &Name) {
  return Name.empty() ? "" : " '" + printable(Name) + "'";
}

std::string cudasan::nounFor(const Region &R) {
  const std::string Name = quotedName(R.Name);
  switch (R.Kind) {
  case ObjectKind::Local:
    return "local variable" + Name;
  case ObjectKind::Parameter:
    return "parameter" + Name;
  case ObjectKind::Shared:
    return "shared variable" + Name;
  case ObjectKind::DynamicShared:
    return "dynamic shared memory";
  case ObjectKind::Device:
    return "device variable" + Name;
  case ObjectKind::Constant:
    return "constant variable" + Name;
  case ObjectKind::Member:
    return "member array" + Name;
  case ObjectKind::Heap:
    return "device heap block";
  case ObjectKind::None:
    break;
  }
  return "region" + Name +
         (R.PoolName.empty() ? "" : " of pool" + quotedName(R.PoolName));
}

std::string cudasan::nameSuspects(const Report &R) {
  constexpr size_t MostNamed = 4;
  std::vector<std::string> Names;
  for (size_t I = 0; I < std::min(R.Suspects.size(), MostNamed); ++I)
    Names.push_back(R.Suspects[I].Name);
  if (R.Suspects.size() > MostNamed)
    Names.emplace_back("another");
  return join(Names, " or ");
}

const StackFrame *cudasan::blamedFrame(const Stack &Frames) {
  const auto User =
      std::find_if(Frames.begin(), Frames.end(),
                   [](const StackFrame &F) { return F.IsUserCode; });
  if (User != Frames.end())
    return &*User;
  return Frames.empty() ? nullptr : &Frames.front();
}

std::string cudasan::testOf(const Report &R) {
  const Stack *Host = &R.Where;
  if (R.By && !R.By->Places.empty())
    Host = &R.By->Places.front();
  else if (R.Race && R.Race->Later.Enqueued)
    Host = &R.Race->Later.Enqueued->Where;
  return Host->empty() ? "" : Host->back().Test;
}

const StackFrame *cudasan::siteOf(const Report &R) {
  const StackFrame *Blamed = blamedFrame(R.Where);
  // A library's kernel, or a node that was not seen to be set up, has only its
  // launch in the user's code.
  if (const StackFrame *Launch =
          R.Race && R.Race->Later.Enqueued
              ? blamedFrame(R.Race->Later.Enqueued->Where)
              : nullptr;
      Launch && (!Blamed || (!Blamed->IsUserCode && Launch->IsUserCode)))
    return Launch;
  const StackFrame *Use = blamedFrame(R.UsedAt);
  return Use && Use->IsUserCode && !(Blamed && Blamed->IsUserCode) ? Use
                                                                   : Blamed;
}

namespace {
class ReportWriter {
public:
  ReportWriter(const Report &R, const std::string &Directory,
               bool IsFolded = false)
      : R(R), Directory(Directory), IsFolded(IsFolded) {
    // The program's locale could put separators in numbers.
    Out.imbue(std::locale::classic());
  }

  std::string write(const std::string &Prefix, bool InColor) {
    const auto Style = [InColor](const char *Code) {
      return InColor ? std::string("\033[") + Code + 'm' : "";
    };
    Out << Style("1;31") << Prefix << "ERROR: CudaSanitizer: " << nameOf(R.Kind)
        << Style("0") << '\n'
        << Style("1;34");
    writeWhatHappened();
    Out << Style("0");
    writeStackAndLine(R.Where);
    writeOtherSuspects();
    writeUse();
    if (R.Other)
      writeOther(*R.Other);
    if (R.Race)
      writeEarlier(*R.Race);
    writeExplanation();
    if (R.Nearest)
      writeRegion(*R.Nearest);
    if (R.Texture) {
      writeCall("its memory was freed", R.Texture->Freed);
      writeCall("destroyed", R.Texture->Destroyed);
      writeCall("created", R.Texture->Created);
    }
    if (R.Race)
      writeOrder(*R.Race);
    if (R.By)
      writeLaunch(*R.By);
    if (const std::string Test = testOf(R); !Test.empty())
      Out << "in the test" << quotedName(Test) << '\n';
    if (!R.Range.empty())
      Out << "in the NVTX range" << quotedName(R.Range) << '\n';
    if (R.By)
      writeValues(*R.By);
    if (R.RecoveredThreads)
      Out << counted(R.RecoveredThreads, "thread")
          << " failed here, and the program went on\n";
    Out << Style("1") << "SUMMARY: CudaSanitizer: " << summary() << Style("0")
        << '\n';
    return Out.str();
  }

  std::string summary() const {
    const StackFrame *Blamed = siteOf(R);
    const std::string Head =
        nameOf(R.Kind) + (Blamed ? " " + place(*Blamed) : "");
    if (!R.Suspects.empty())
      return Head + " in " + name(nameSuspects(R));
    return Head + (Blamed ? " in " + name(Blamed->Function) : "");
  }

  std::string stack() {
    writeStack(R.Where);
    std::string Text = Out.str();
    return Text.substr(0, Text.rfind('\n'));
  }

  std::string position() {
    if (!R.Nearest)
      return address() + " is in no memory that cudasan knows of\n";
    writeRegion(*R.Nearest);
    return Out.str() + R.Explanation + (R.Explanation.empty() ? "" : "\n");
  }

private:
  std::string address() const {
    return R.HasAddress ? hex(R.Address)
                        : "offset " + std::to_string(int64_t(R.Address));
  }

  bool isPlaceKnown() const {
    return R.Kind != ErrorKind::UninitializedRead ||
           (R.Access && R.Access->Size);
  }

  std::string party(const RaceParty &P) const {
    return name(P.Name) + (P.IsInGraph ? " in a graph" : "") +
           (P.Stream.empty() ? "" : " in " + P.Stream);
  }

  std::string thread() const {
    if (R.Race)
      return party(R.Race->Later);
    return R.By ? nameThread(R.By->Thread, R.By->Block) : R.Call;
  }

  std::string place(const StackFrame &F) const {
    std::string Text = shortPath(F.File, Directory);
    if (F.Line)
      Text += ":" + std::to_string(F.Line);
    if (F.Line && F.Column)
      Text += ":" + std::to_string(F.Column);
    return Text;
  }

  std::string name(const std::string &Function) const {
    return IsFolded ? foldName(Function) : Function;
  }

  // Of a run of library frames, the last is what the user's code called, and
  // the first is what it came to. A frame with no line may be the user's.
  void writeStack(const Stack &Frames) {
    constexpr ptrdiff_t LongestWholeRun = 4;
    const auto IsLibrary = [](const StackFrame &F) {
      return !F.IsUserCode && F.Line;
    };
    for (auto F = Frames.begin(); F != Frames.end();) {
      Out << "    #" << F - Frames.begin() << ' ' << name(F->Function) << ' '
          << place(*F) << '\n';
      const ptrdiff_t Run = std::find_if_not(F, Frames.end(), IsLibrary) - F;
      if (IsFolded && Run > LongestWholeRun) {
        Out << "    ... " << Run - 2 << " library frames\n";
        F += Run - 1;
      } else {
        ++F;
      }
    }
  }

  void writeStackAndLine(const Stack &Frames) {
    writeStack(Frames);
    if (const StackFrame *Blamed = blamedFrame(Frames);
        Blamed && !Blamed->SourceLine.empty())
      Out << std::setw(6) << Blamed->Line << " | "
          << printable(Blamed->SourceLine) << '\n';
  }

  void writeOther(const OtherThread &Other) {
    const std::string Thread = nameThread(Other.Thread, Other.Block);
    if (!Other.Access)
      Out << "but " << Thread << " waits in " << nameWait(Other.WarpMask);
    else if (!Other.Access->Size)
      Out << "races with the " << nameAccess(*Other.Access) << " by " << Thread;
    else
      Out << "races with the " << nameAccess(*Other.Access) << " of size "
          << Other.Access->Size << " by " << Thread;
    Out << " here:\n";
    writeStackAndLine(Other.Where);
  }

  void writeEarlier(const StreamRace &Race) {
    const RaceParty &Earlier = Race.Earlier;
    Out << "races with the " << nameAccess(Earlier.Access) << " of size "
        << Earlier.Access.Size << " by " << party(Earlier)
        << (Earlier.Where.empty() ? "\n" : " here:\n");
    writeStackAndLine(Earlier.Where);
    if (Race.SharedBytes > R.Access->Size)
      Out << "the two places share " << Race.SharedBytes << " bytes of ["
          << hex(R.Address) << ',' << hex(Race.SharedEnd) << ")\n";
  }

  void writeOrder(const StreamRace &Race) {
    const RaceParty &Earlier = Race.Earlier, &Later = Race.Later;
    for (const RaceParty *P : {&Later, &Earlier}) {
      writeCall(name(P->Name) + " was put in its graph", P->Defined);
      // Two branches of one replay have one launch.
      if (P == &Later || !Later.IsInGraph || Earlier.Stream != Later.Stream)
        writeCall((P->IsInGraph ? "the graph of " : "") + name(P->Name) +
                      " was launched" +
                      (Earlier.Name == Later.Name ? " in " + P->Stream : ""),
                  P->Enqueued);
    }
    writeCall(Earlier.Stream + " was last ordered before " +
                  (Later.Stream.empty() ? Later.Name : Later.Stream),
              Race.LastOrdered);
    Out << "to order them, " << name(Race.Remedy) << '\n';
  }

  void writeWhatHappened() {
    if (R.Kind == ErrorKind::MemoryLeak) {
      Out << counted(R.LeakedBytes, "byte") << " in "
          << counted(R.LeakedCount, "allocation")
          << " never freed, allocated by " << R.Call << " here:\n";
    } else if (R.Kind == ErrorKind::KernelFault) {
      Out << "a kernel " << R.Fault << '\n';
      if (!R.Suspects.empty())
        Out << "of the launches that cudasan saw, it can be "
            << (R.Suspects.size() == 1 ? "only " : "")
            << name(R.Suspects[0].Name) << ", launched here:\n";
    } else if (R.Kind == ErrorKind::StackOverflow) {
      Out << thread() << " has no stack left for another call\n";
    } else if (R.Kind == ErrorKind::ApiError) {
      Out << R.Call << " failed\n";
    } else if (R.Kind == ErrorKind::BarrierDivergence ||
               R.Kind == ErrorKind::InvalidWarpMask) {
      Out << thread() << " is in " << nameWait(R.WarpMask) << '\n';
    } else if (R.Texture && R.Access) {
      Out << nameAccess(*R.Access) << " through the "
          << (R.Texture->IsSurface ? "surface" : "texture") << " object "
          << address() << " by " << thread() << '\n';
    } else if (!isPlaceKnown()) {
      Out << "READ by " << thread() << '\n';
    } else if (!R.Access) {
      Out << R.Call << " of " << address() << (R.By ? " by " + thread() : "")
          << '\n';
    } else {
      Out << nameAccess(*R.Access) << " of size " << R.Access->Size << " at "
          << address() << " by " << thread() << '\n';
    }
  }

  void writeOtherSuspects() {
    constexpr size_t MostListed = 20;
    for (size_t I = 1; I < std::min(R.Suspects.size(), MostListed); ++I) {
      const StackFrame *Blamed = blamedFrame(R.Suspects[I].Where);
      Out << "or " << name(R.Suspects[I].Name)
          << (Blamed ? ", launched at " + place(*Blamed) : "") << '\n';
    }
    if (R.Suspects.size() > MostListed)
      Out << "or one of " << R.Suspects.size() - MostListed << " more\n";
  }

  void writeUse() {
    const StackFrame *Read = blamedFrame(R.Where);
    const StackFrame *Use = blamedFrame(R.UsedAt);
    if (!Use || (Read && Read->File == Use->File && Read->Line == Use->Line))
      return;
    Out << "the value is used here:\n";
    writeStack(R.UsedAt);
  }

  void writeExplanation() {
    if (!R.Explanation.empty())
      Out << R.Explanation << '\n';
    else if (R.Kind == ErrorKind::UseAfterScope && !R.Nearest)
      Out << address() << " is in the frame of a function that has returned\n";
    else if (R.Kind == ErrorKind::MisalignedAccess && R.Access)
      Out << address() << " is not a multiple of " << R.Access->Alignment
          << ", as the access requires\n";
    else if (R.Kind == ErrorKind::NullDereference)
      Out << address() << " is " << counted(R.Address, "byte")
          << " after a null pointer\n";
    else if (R.Kind == ErrorKind::WildAccess)
      Out << address()
          << " is not in memory that the device can access; it may "
          << "be a host pointer or an uninitialized one\n";
    else if (R.Kind == ErrorKind::InvalidFree && !R.Nearest)
      Out << address() << " is not memory that " << R.Call << " can free\n";
  }

  void writePosition(const Region &Near) {
    const auto Offset = int64_t(R.Address - Near.Begin);
    const auto Extent = int64_t(Near.End - Near.Begin);
    Out << address() << " is ";
    if (Offset < 0)
      Out << -uint64_t(Offset) << " bytes before";
    else if (Offset >= Extent)
      Out << Offset - Extent << " bytes after";
    else
      Out << Offset << " bytes inside";
    Out << " the " << Extent << "-byte " << nounFor(Near);
    if (R.HasAddress)
      Out << " [" << hex(Near.Begin) << ',' << hex(Near.End) << ')';

    const auto Size = int64_t(R.Access ? R.Access->Size : 0);
    // An access to one field of a larger element gets no count, which would
    // contradict the line that gives the index.
    if (R.By && Size > 0 && Offset % Size == 0 && Extent % Size == 0 &&
        R.ElementSize <= uint64_t(Size))
      Out << ": element " << Offset / Size << " of " << Extent / Size;
    else if (0 <= Offset && Offset < Extent &&
             uint64_t(Size) > uint64_t(Extent - Offset))
      Out << ": the access ends " << uint64_t(Size) - (Extent - Offset)
          << " bytes after it";
    Out << '\n';
  }

  void writeRegion(const Region &Near) {
    const uint64_t Extent = Near.End - Near.Begin;
    if (isPlaceKnown())
      writePosition(Near);
    else
      Out << "the read is of the " << Extent << "-byte " << nounFor(Near)
          << '\n';
    if (R.UnwrittenBytes)
      Out << (R.IsEstimate ? "about " : "") << R.UnwrittenBytes << " of its "
          << Extent << " bytes are unwritten\n";
    writeCall("freed", Near.Freed);
    writeCall("allocated", Near.Allocated);
  }

  void writeCall(const std::string &Verb, const std::optional<HostCall> &Call) {
    if (!Call)
      return;
    Out << Verb << " by " << Call->Name
        << (Call->Where.empty() ? "\n" : " here:\n");
    writeStack(Call->Where);
  }

  void writeLaunch(const Launch &L) {
    Out << name(L.Kernel) << "<<<" << triple(L.GridSize) << ','
        << triple(L.BlockSize) << ">>> launched "
        << (L.Places.empty() ? "at an unknown place" : "here:") << '\n';
    for (const Stack &Place : L.Places) {
      if (&Place != &L.Places.front())
        Out << "or here:\n";
      writeStack(Place);
    }
  }

  void writeValues(const Launch &L) {
    if (!L.Arguments.empty())
      Out << "the kernel's arguments were:\n";
    for (const KernelArgument &A : L.Arguments)
      writeArgument(A);
    if (!R.Index.empty())
      Out << printable(R.Index) << '\n';
  }

  void writeArgument(const KernelArgument &A) {
    Out << "    " << printable(A.Text);
    const auto Write = [this](const char *Verb, const HostCall &Call) {
      const StackFrame *Blamed = blamedFrame(Call.Where);
      Out << Verb << Call.Name << (Blamed ? " at " + place(*Blamed) : "");
    };
    if (A.Target && A.Target->Allocated)
      Write(", from ", *A.Target->Allocated);
    if (A.Target && A.Target->Freed)
      Write(", freed by ", *A.Target->Freed);
    Out << '\n';
  }

  const Report &R;
  const std::string Directory;
  const bool IsFolded;
  std::ostringstream Out;
};
} // namespace

std::string cudasan::formatReport(const Report &R, const std::string &Prefix,
                                  const std::string &Directory,
                                  ReportStyle Style) {
  return ReportWriter(R, Directory, Style.IsFolded)
      .write(Prefix, Style.InColor);
}

std::string cudasan::formatAddress(const Report &R,
                                   const std::string &Directory) {
  return ReportWriter(R, Directory).position();
}

std::string cudasan::summarize(const Report &R, const std::string &Directory) {
  return ReportWriter(R, Directory).summary();
}

std::string cudasan::formatStack(const Stack &Frames,
                                 const std::string &Directory) {
  Report R;
  R.Where = Frames;
  return ReportWriter(R, Directory).stack();
}
