#include "frontend/DiagnosticLog.h"

#include "clang/Frontend/ChainedDiagnosticConsumer.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace clang;
namespace json = llvm::json;

static json::Value argumentOf(const Diagnostic &Info, unsigned Index) {
  switch (Info.getArgKind(Index)) {
  case DiagnosticsEngine::ak_sint:
    return Info.getArgSInt(Index);
  case DiagnosticsEngine::ak_uint:
    return Info.getArgUInt(Index);
  case DiagnosticsEngine::ak_std_string:
    return json::fixUTF8(Info.getArgStdStr(Index));
  case DiagnosticsEngine::ak_c_string:
    return json::fixUTF8(StringRef(Info.getArgCStr(Index)));
  default:
    return nullptr;
  }
}

namespace {
class DiagnosticLog : public DiagnosticConsumer {
public:
  DiagnosticLog(const CompilerInstance &Compiler, std::string Path)
      : Sources(Compiler.getSourceManager()), Language(Compiler.getLangOpts()),
        Path(std::move(Path)) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override;

private:
  [[nodiscard]] unsigned tokenEnd(SourceLocation Token) const;
  [[nodiscard]] unsigned rangeEnd(SourceLocation At,
                                  SourceLocation LastToken) const;
  void addPlace(json::Array &Places, SourceLocation At,
                SourceLocation LastToken) const;
  [[nodiscard]] json::Array placesOf(const Diagnostic &Info) const;

  const SourceManager &Sources;
  const LangOptions &Language;
  const std::string Path;
  // Whether the latest diagnostic other than a note was an error.
  bool IsInError = false;
};

// Clang takes its exit status and its closing "2 warnings generated" from the
// outermost consumer, so the chain must start from the counts so far.
struct CountingChain : ChainedDiagnosticConsumer {
  template <class Pointer>
  CountingChain(const DiagnosticConsumer &Counted, Pointer Primary,
                std::unique_ptr<DiagnosticConsumer> Secondary)
      : ChainedDiagnosticConsumer(std::move(Primary), std::move(Secondary)) {
    NumErrors = Counted.getNumErrors();
    NumWarnings = Counted.getNumWarnings();
  }
};
} // namespace

unsigned DiagnosticLog::tokenEnd(SourceLocation Token) const {
  const SourceLocation Spelling = Sources.getSpellingLoc(Token);
  return Sources.getFileOffset(Spelling) +
         Lexer::MeasureTokenLength(Spelling, Sources, Language);
}

// Where a range that covers At and ends with LastToken stops, in the file or
// the macro body that At is in.
unsigned DiagnosticLog::rangeEnd(SourceLocation At,
                                 SourceLocation LastToken) const {
  const auto [Buffer, Offset] = Sources.getDecomposedLoc(At);
  while (LastToken.isMacroID() && Sources.getFileID(LastToken) != Buffer)
    LastToken = Sources.isMacroArgExpansion(LastToken)
                    ? Sources.getImmediateSpellingLoc(LastToken)
                    : Sources.getImmediateExpansionRange(LastToken).getEnd();
  if (Sources.getFileID(LastToken) == Buffer)
    return tokenEnd(LastToken);
  // The range goes on past the end of this macro body or file.
  return Sources.getFileOffset(Sources.getSpellingLoc(At)) - Offset +
         Sources.getFileIDSize(Buffer);
}

void DiagnosticLog::addPlace(json::Array &Places, SourceLocation At,
                             SourceLocation LastToken) const {
  const auto [Buffer, Offset] = Sources.getDecomposedSpellingLoc(At);
  // A pasted token, or a macro from the command line, is in no file.
  if (const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Buffer))
    Places.push_back(json::Object{{"file", llvm::toHex(File->getName())},
                                  {"begin", Offset},
                                  {"tokenEnd", tokenEnd(At)},
                                  {"rangeEnd", rangeEnd(At, LastToken)}});
}

json::Array DiagnosticLog::placesOf(const Diagnostic &Info) const {
  SourceLocation At = Info.getLocation();
  const SourceLocation LastToken =
      Info.getNumRanges() && Info.getRange(0).isValid()
          ? Info.getRange(0).getEnd()
          : At;
  json::Array Places;
  // A macro's argument is written by the macro's caller, not in its body.
  for (; At.isMacroID(); At = Sources.getImmediateMacroCallerLoc(At))
    if (!Sources.isMacroArgExpansion(At))
      addPlace(Places, At, LastToken);
  addPlace(Places, At, LastToken);
  return Places;
}

void DiagnosticLog::HandleDiagnostic(DiagnosticsEngine::Level Level,
                                     const Diagnostic &Info) {
  const bool IsNote = Level == DiagnosticsEngine::Note;
  if (!IsNote)
    IsInError = Level >= DiagnosticsEngine::Error;
  if (!IsInError)
    return;

  json::Array Arguments;
  for (unsigned Index = 0; Index < Info.getNumArgs(); ++Index)
    Arguments.push_back(argumentOf(Info, Index));
  const bool HasPlace =
      Info.getLocation().isValid() && &Info.getSourceManager() == &Sources;
  // If the log cannot be written, the source is just not repaired.
  std::error_code EC;
  llvm::raw_fd_ostream Log(Path, EC, llvm::sys::fs::OF_Append);
  if (EC)
    return;
  Log << json::Object{{"id", Info.getID()},
                      {"note", IsNote},
                      {"arguments", std::move(Arguments)},
                      {"places", HasPlace ? placesOf(Info) : json::Array()}}
      << '\n';
  Log.close();
  Log.clear_error();
}

void cudasan::logDiagnostics(CompilerInstance &Compiler,
                             const std::string &Path) {
  DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  DiagnosticConsumer &Printer = *Engine.getClient();
  auto Log = std::make_unique<DiagnosticLog>(Compiler, Path);
  Engine.setClient(
      Engine.ownsClient()
          ? new CountingChain(Printer, Engine.takeClient(), std::move(Log))
          : new CountingChain(Printer, &Printer, std::move(Log)));
}
