#include "runtime/host/diagnosis/Arguments.h"

#include "runtime/host/report/TypedValuePrinter.h"
#include "runtime/host/support/Text.h"

#include <cstring>

using namespace cudasan;

constexpr size_t MaxArgumentLines = 64;
constexpr size_t MaxArgumentElements = 8;
constexpr size_t MaxAlternatives = 3;

static int64_t floorDivide(int64_t A, uint64_t B) {
  return A / int64_t(B) - (A % int64_t(B) < 0);
}

namespace {
// An array, or a pointer argument, through which a report can give an index.
struct Indexed {
  std::string Name;
  uint64_t Base;
  std::vector<uint64_t> Strides;
  // If false, the access may have used another pointer into the same object.
  bool IsRoot = true;

  std::string subscripts(uint64_t Address) const {
    std::string Text;
    uint64_t Offset = Address - Base;
    for (const uint64_t Stride : Strides) {
      const int64_t Index = floorDivide(int64_t(Offset), Stride);
      Text += "[" + std::to_string(Index) + "]";
      Offset -= Index * Stride;
    }
    return Text;
  }
};

// Lists the leaves of the arguments, each with the values that it may have had.
class ArgumentLister {
public:
  ArgumentLister(const TypeTable &Table,
                 const std::vector<LaunchArguments> &Candidates,
                 const RegionFinder &Find)
      : Table(Table), Candidates(Candidates), Find(Find) {}

  void add(const Member &M) {
    const ValueType &T = Table.Types.at(M.Type);
    const std::string &Spelling = M.Spelling.empty() ? T.Spelling : M.Spelling;
    if (M.BitOffset / 8 >= LaunchArguments::MaxBytes) {
      addLine({M.Name + " = <dropped>"});
    } else if (!T.Fields.empty()) {
      if (!M.Spelling.empty())
        addLine({declare(Spelling, M.Name) + ":"});
      for (Member Field : T.Fields) {
        Field.Name = M.Name + (Field.Name.empty() ? "" : ".") + Field.Name;
        Field.BitOffset += M.BitOffset;
        add(Field);
      }
    } else {
      addLeaf(M, (M.Spelling.empty() ? "  " : "") + declare(Spelling, M.Name));
    }
  }

  std::vector<KernelArgument> Lines;
  uint64_t DroppedLines = 0;
  std::vector<Indexed> Pointers;

private:
  static std::string declare(const std::string &Type, const std::string &Name) {
    const bool IsJoined =
        Type.empty() || Type.back() == '*' || Type.back() == '&';
    return Type + (IsJoined ? "" : " ") + Name;
  }

  void addLine(KernelArgument Line) {
    if (Lines.size() < MaxArgumentLines)
      Lines.push_back(std::move(Line));
    else
      ++DroppedLines;
  }

  void addLeaf(const Member &M, const std::string &Declaration) {
    std::vector<std::string> Values;
    for (const LaunchArguments &Given : Candidates)
      if (std::string Value =
              Table.format(M, {Given.Bytes}, MaxArgumentElements);
          Values.size() <= MaxAlternatives &&
          std::find(Values.begin(), Values.end(), Value) == Values.end())
        Values.push_back(Values.size() < MaxAlternatives ? Value : "others");
    KernelArgument Line = {Declaration + " = " + join(Values, " or ")};

    const ValueType &T = Table.Types.at(M.Type);
    const std::string &Bytes = Candidates.front().Bytes;
    uint64_t Address = 0;
    if (T.Kind == ValueType::Pointer && Values.size() == 1 &&
        M.BitOffset / 8 + sizeof Address <= Bytes.size())
      std::memcpy(&Address, &Bytes[M.BitOffset / 8], sizeof Address);
    if (Address && T.Stride)
      Pointers.push_back({M.Name, Address, {T.Stride}});
    if (Address && Lines.size() < MaxArgumentLines)
      addTarget(Line, Address, T.Stride);
    addLine(std::move(Line));
  }

  void addTarget(KernelArgument &Line, uint64_t Address,
                 uint64_t Stride) const {
    Line.Target = Find(Address);
    if (!Line.Target) {
      Line.Text += ": in no known allocation";
      return;
    }
    const Region &Target = *Line.Target;
    const uint64_t Offset = Address - Target.Begin;
    const bool IsWhole = Stride && Offset % Stride == 0;
    const uint64_t Unit = IsWhole ? Stride : 1;
    const std::string Noun = IsWhole ? "element" : "byte";
    Line.Text += ": ";
    if (Offset)
      Line.Text += "at " + Noun + " " + std::to_string(Offset / Unit) + " of ";
    Line.Text += counted((Target.End - Target.Begin) / Unit, Noun);
    if (!Target.Name.empty() || !Target.PoolName.empty())
      Line.Text += ", " + nounFor(Target);
  }

  const TypeTable &Table;
  const std::vector<LaunchArguments> &Candidates;
  const RegionFinder &Find;
};
} // namespace

// Fills in L.Arguments, and returns the pointers among the arguments.
static std::vector<Indexed>
listArguments(Launch &L, const std::vector<LaunchArguments> &Candidates,
              const RegionFinder &Find) {
  const KernelInfo *Kernel =
      Candidates.empty() ? nullptr : Candidates[0].Kernel;
  // Static kernels of two files may share a name.
  if (std::any_of(Candidates.begin(), Candidates.end(),
                  [Kernel](const LaunchArguments &Other) {
                    return !Kernel || !Other.Kernel ||
                           Other.Kernel->Types != Kernel->Types;
                  }))
    return {};
  const std::optional<TypeTable> Table =
      Kernel ? TypeTable::parse(Kernel->Types) : std::nullopt;
  if (!Table || Table->Values.size() != Kernel->ParameterSizes.size())
    return {};

  ArgumentLister Lister(*Table, Candidates, Find);
  uint64_t Offset = 0;
  for (size_t I = 0; I < Table->Values.size(); ++I) {
    Member Parameter = Table->Values[I];
    if (Parameter.Name.empty())
      Parameter.Name = "#" + std::to_string(I + 1);
    Parameter.BitOffset = Offset * 8;
    Lister.add(Parameter);
    Offset += Kernel->ParameterSizes[I];
  }
  L.Arguments = std::move(Lister.Lines);
  if (Lister.DroppedLines)
    L.Arguments.push_back(
        {"<" + std::to_string(Lister.DroppedLines) + " more dropped>"});
  return Lister.Pointers;
}

static std::optional<Indexed>
findIndexed(const Region &Near, uint64_t Root,
            const std::vector<Indexed> &Pointers) {
  if (!Near.Strides.empty())
    return Indexed{Near.Name, Near.Begin, Near.Strides};
  std::vector<Indexed> Inside, AtRoot;
  for (const Indexed &P : Pointers)
    if (Near.Begin <= P.Base && P.Base <= Near.End)
      (P.Base == Root ? AtRoot : Inside).push_back(P);
  const std::vector<Indexed> &Best = AtRoot.empty() ? Inside : AtRoot;
  if (Best.empty() || (AtRoot.empty() && Inside.size() > 1))
    return std::nullopt;
  Indexed Found = Best.front();
  Found.IsRoot = AtRoot.size() == 1;
  return Found;
}

static std::string describeIndex(const Report &R, uint64_t Size,
                                 const Region &Near, const Indexed &Array) {
  const std::string First = Array.subscripts(R.Address);
  const std::string Last = Array.subscripts(R.Address + Size - 1);
  std::string Text =
      (Array.IsRoot ? "the access is to " : "the address is that of ") +
      Array.Name + First + (Last == First ? "" : " to " + Array.Name + Last);
  const bool IsInside = Near.Begin <= R.Address && R.Address <= Near.End &&
                        Size <= Near.End - R.Address;
  if (Near.Freed || IsInside)
    return Text;
  const uint64_t Stride = Array.Strides.back();
  const uint64_t Lowest = Near.Begin + (Array.Base - Near.Begin) % Stride;
  if (Lowest + Stride > Near.End)
    return Text + "; no index is valid";
  return Text + "; the valid indices are " + Array.subscripts(Lowest) + " to " +
         Array.subscripts(Near.End - Stride);
}

void cudasan::addValues(Report &R,
                        const std::vector<LaunchArguments> &Candidates,
                        uint64_t Root, const RegionFinder &Find) {
  const std::vector<Indexed> Pointers =
      R.By ? listArguments(*R.By, Candidates, Find) : std::vector<Indexed>();
  if (!R.Nearest || !R.Access || !R.Access->Size)
    return;
  if (const std::optional<Indexed> Array =
          findIndexed(*R.Nearest, Root, Pointers)) {
    R.Index = describeIndex(R, R.Access->Size, *R.Nearest, *Array);
    R.ElementSize = Array->Strides.back();
  }
}
