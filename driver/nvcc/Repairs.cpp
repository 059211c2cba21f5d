#include "driver/nvcc/Repairs.h"

#include "driver/support/Files.h"

#include "clang/Basic/Cuda.h"
#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticSema.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

namespace {
/// Text to insert, by the offset that it goes before.
using Insertions = std::map<size_t, std::string>;

/// A diagnostic from a macro has several places, and the remedy is tried at
/// each. It inserts nothing where the text is not what the error is about.
using Remedy = void(StringRef Text, const SourcePlace &At, Insertions &Out);

/// A file as Clang read it, and the repairs to make in it.
struct Draft {
  std::string Text;
  Insertions Pending;
};
} // namespace

/// In asm, nvcc reads %laneid as a register, where Clang needs %%laneid. Clang
/// points two bytes past only the first such percent sign, and its range is the
/// whole template, which may be several string literals.
static void doublePercents(StringRef Text, const SourcePlace &At,
                           Insertions &Out) {
  const size_t First = Text.rfind('%', At.Begin);
  if (First == StringRef::npos || At.Begin - First > 2)
    return;
  bool IsInString = true;
  for (size_t I = First; I + 1 < At.RangeEnd; ++I) {
    if (Text[I] == '"')
      IsInString = !IsInString;
    // A range that ends in a macro's argument covers the rest of its body.
    else if (!IsInString && StringRef(":);").contains(Text[I]))
      return;
    else if (Text[I] == '\\' || Text.substr(I).starts_with("%%"))
      ++I;
    else if (IsInString && Text[I] == '%' && isAlpha(Text[I + 1]))
      Out[I] = "%";
  }
}

/// The offset after any array bounds and white space at \p Offset.
static size_t skipArrayBounds(StringRef Text, size_t Offset) {
  for (int Depth = 0; Offset < Text.size(); ++Offset) {
    Depth += (Text[Offset] == '[') - (Text[Offset] == ']');
    if (Depth == 0 && Text[Offset] != ']' && !isSpace(Text[Offset]))
      break;
  }
  return Offset;
}

/// nvcc runs no constructor for a __shared__ object. Clang does the same under
/// loader_uninitialized, but accepts that only on an array that is explicitly
/// static. So a single object becomes a reference to an array of one.
static void skipConstructor(StringRef Text, const SourcePlace &At,
                            Insertions &Out) {
  const std::string Attribute = " __attribute__((loader_uninitialized))";
  const StringRef Name = Text.slice(At.Begin, At.TokenEnd);
  const size_t End = skipArrayBounds(Text, At.TokenEnd);
  const size_t Semicolon = Text.find(';', End);
  const size_t Keyword = Text.take_front(At.Begin).rfind("__shared__");
  if (Name.empty() || Keyword == StringRef::npos ||
      Semicolon == StringRef::npos || (End != Semicolon && Text[End] != ','))
    return;
  const size_t Start = Text.take_front(Keyword).find_last_of(";{}\n") + 1;
  if (!Text.slice(Start, At.Begin).contains("static "))
    Out[Keyword] = "static ";
  if (Text.slice(At.TokenEnd, End).contains('[')) {
    Out[End] = Attribute;
  } else if (Out.emplace(At.TokenEnd, "__[1]" + Attribute).second) {
    Out[Semicolon + 1] += (" auto &" + Name + " = " + Name + "__[0];").str();
  }
}

/// nvcc ignores #pragma unroll unless a loop follows. Clang points at the next
/// statement, and ignores the pragma once it has an unknown name.
static void hideUnroll(StringRef Text, const SourcePlace &At, Insertions &Out) {
  const size_t Word = Text.take_front(At.Begin).rfind("unroll");
  if (Word != StringRef::npos &&
      Text.take_front(Word).rtrim(" \t").ends_with("pragma"))
    Out[Word] = "nv_";
}

static bool isInQualifiedName(char C) {
  return isAlnum(C) || !isASCII(C) || StringRef("_:~<").contains(C);
}

/// nvcc gives a function the execution spaces of all of its declarations. Clang
/// points at the unqualified name, and the attribute must go before any
/// qualifier, such as Pair<T>::.
static void makeHostDevice(StringRef Text, const SourcePlace &At,
                           Insertions &Out) {
  size_t Begin = At.Begin;
  for (int Depth = 0; Begin != 0; --Begin) {
    const char Before = Text[Begin - 1];
    Depth += (Before == '>') - (Before == '<');
    if (Depth == 0 && !isInQualifiedName(Before))
      break;
  }
  Out[Begin] = "__attribute__((host, device)) ";
}

static const json::Value &argumentOf(const ClangDiagnostic &D, size_t Index) {
  static const json::Value Absent = nullptr;
  return Index < D.Arguments.size() ? D.Arguments[Index] : Absent;
}

static Remedy *findRemedy(const ClangDiagnostic &Error) {
  switch (Error.Id) {
  case clang::diag::err_asm_invalid_escape:
    return doublePercents;
  case clang::diag::err_shared_var_init:
    return skipConstructor;
  case clang::diag::err_pragma_loop_precedes_nonloop: {
    const StringRef Pragma = argumentOf(Error, 0).getAsString().value_or("");
    return Pragma.starts_with("#pragma unroll") ? hideUnroll : nullptr;
  }
  case clang::diag::err_cuda_ovl_target: {
    // A kernel cannot be a __host__ or __device__ function too.
    constexpr auto Kernel = int64_t(clang::CUDAFunctionTarget::Global);
    const std::optional<int64_t> Earlier = argumentOf(Error, 2).getAsInteger();
    return Earlier == Kernel ? nullptr : makeHostDevice;
  }
  case clang::diag::err_cuda_unattributed_constexpr_cannot_overload_device:
    return makeHostDevice;
  default:
    return nullptr;
  }
}

static std::string applyInsertions(const Draft &D) {
  std::string Result;
  size_t Copied = 0;
  for (const auto &[At, Inserted] : D.Pending) {
    Result += D.Text.substr(Copied, At - Copied) + Inserted;
    Copied = At;
  }
  return Result + D.Text.substr(Copied);
}

static void applyRemedy(Remedy &Apply, const SourcePlace &At,
                        const RepairedFiles &Files,
                        std::map<std::string, Draft> &Drafts) {
  SmallString<0> Real;
  if (sys::fs::real_path(At.File, Real))
    return;
  const auto [Entry, IsNew] = Drafts.try_emplace(std::string(Real));
  auto &[Path, D] = *Entry;
  if (IsNew)
    D.Text = Files.count(Path) ? Files.at(Path) : contentsOf(Path);
  // The file may have been edited since Clang read it.
  if (std::max({At.Begin, At.TokenEnd, At.RangeEnd}) <= D.Text.size())
    Apply(D.Text, At, D.Pending);
}

bool repair(RepairedFiles &Files, ArrayRef<ClangDiagnostic> Errors) {
  std::map<std::string, Draft> Drafts;
  Remedy *Apply = nullptr;
  for (const ClangDiagnostic &D : Errors) {
    if (!D.IsNote)
      Apply = findRemedy(D);
    // Both declarations of a function need the same execution spaces.
    if (Apply && (!D.IsNote || D.Id == clang::diag::note_previous_declaration))
      for (const SourcePlace &At : D.Places)
        applyRemedy(*Apply, At, Files, Drafts);
  }

  bool Changed = false;
  for (const auto &[Path, D] : Drafts)
    if (!D.Pending.empty()) {
      Files[Path] = applyInsertions(D);
      Changed = true;
    }
  return Changed;
}

} // namespace cudasan::driver::nvcc
