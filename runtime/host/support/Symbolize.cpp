// Turns captured stacks, and symbols, into what a report shows.

#include "runtime/host/support/Backtrace.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/PythonFrames.h"
#include "runtime/host/support/StackTrace.h"
#include "runtime/host/support/Text.h"

#include <algorithm>
#include <cxxabi.h>
#include <dlfcn.h>
#include <filesystem>
#include <memory>
#include <sstream>

using namespace cudasan;

std::string cudasan::demangle(const std::string &Name) {
  if (Name.compare(0, 2, "_Z") != 0)
    return Name;
  // Separate compilation adds a suffix to the names of static kernels.
  const std::string Mangled = Name.substr(0, Name.find("__intern__"));
  const std::unique_ptr<char, decltype(&free)> Plain(
      __cxxabiv1::__cxa_demangle(Mangled.c_str(), nullptr, nullptr, nullptr),
      free);
  return Plain ? Plain.get() : Name;
}

std::string cudasan::launchName(std::string Signature) {
  if (Signature.compare(0, 5, "void ") == 0)
    Signature.erase(0, 5);
  if (Signature.empty() || Signature.back() != ')')
    return Signature;
  size_t Position = Signature.size();
  for (int Depth = 0; Position-- > 0;) {
    Depth += (Signature[Position] == ')') - (Signature[Position] == '(');
    if (Depth == 0)
      break;
  }
  return Signature.substr(0, Position);
}

static bool containsAny(const std::string &Text,
                        std::initializer_list<const char *> Parts) {
  return std::any_of(Parts.begin(), Parts.end(), [&](const char *Part) {
    return Text.find(Part) != std::string::npos;
  });
}

// These frames only carry the user's call to the runtime.
static bool isPlumbing(const StackFrame &F) {
  return containsAny(F.Function, {"__cudasan_", "__wrap_", "__device_stub_",
                                  "__cudaLaunchKernel"}) ||
         containsAny(F.File,
                     {"/cuda_runtime.h", "/cudasan/cudasan.h", "/nvtx3/"}) ||
         startsWith(F.Function, "nvtxMem") ||
         startsWith(F.Function, "cudasan_pool_");
}

static bool isLibraryHeader(const std::string &File) {
  return containsAny(File, {"/include/c++/", "/include/cccl/", "/lib/clang/"});
}

static Dl_info binaryOf(uintptr_t Address) {
  Dl_info Binary = {};
  dladdr(reinterpret_cast<void *>(Address), &Binary);
  return Binary;
}

static void ignoreError(void *, const char *, int) {}

static int addFrame(void *Frames, uintptr_t, const char *File, int Line,
                    const char *Function) {
  StackFrame &F = static_cast<Stack *>(Frames)->emplace_back();
  F.Function = demangle(Function ? Function : "");
  F.File = std::filesystem::path(File ? File : "").lexically_normal();
  F.Line = Line;
  return 0;
}

static void nameFrame(void *Frame, uintptr_t, const char *Symbol, uintptr_t,
                      uintptr_t) {
  if (Symbol)
    static_cast<StackFrame *>(Frame)->Function = demangle(Symbol);
}

// Appends the function at Address, after those inlined into it there.
static void addFramesAt(uintptr_t Address, Stack &Frames) {
  static backtrace::State *const State =
      backtrace::createState(nullptr, /*IsThreaded=*/1, ignoreError, nullptr);
  const size_t Before = Frames.size();
  backtrace::visitLines(State, Address, addFrame, ignoreError, &Frames);
  if (Frames.size() == Before)
    Frames.emplace_back();

  // The symbol has the scope and parameters that line tables leave out. But a
  // launch stub's symbol may be that of its kernel.
  StackFrame &Outermost = Frames.back();
  if (!containsAny(Outermost.Function, {"__device_stub__"}))
    backtrace::visitSymbol(State, Address, nameFrame, ignoreError, &Outermost);
  if (Outermost.Function.empty())
    Outermost.Function = "<unknown>";
  if (const Dl_info Binary = binaryOf(Address);
      Outermost.File.empty() && Binary.dli_fname) {
    std::ostringstream Place;
    Place.imbue(std::locale::classic());
    Place << '(' << Binary.dli_fname << "+0x" << std::hex
          << Address - reinterpret_cast<uintptr_t>(Binary.dli_fbase) << ')';
    Outermost.File = Place.str();
  }
}

// The frames below Python's, if the trace has those.
static Stack symbolizeNative(const CapturedStack &Trace) {
  const uintptr_t Runtime =
      findBinary(reinterpret_cast<uintptr_t>(&symbolize)).Base;
  const uintptr_t Interpreter = findBinary(python::interpreterAddress()).Base;
  Stack Frames;
  for (const uintptr_t Address : Trace.ReturnAddresses) {
    const Binary In = findBinary(Address);
    if (!Trace.PythonFrames.empty() &&
        (In.Base == Interpreter || startsWith(In.Name, "libffi") ||
         startsWith(In.Name, "_ctypes")))
      break;
    if (In.Base != Runtime)
      addFramesAt(Address - 1, Frames);
  }
  return Frames;
}

// The runtime API has no line tables, and only its entry points have names.
static void dropRuntimeApiFrames(Stack &Frames, std::string *Call) {
  const auto Entry =
      std::find_if(Frames.begin(), Frames.end(), [](const StackFrame &F) {
        return F.Line || !(F.Function == "<unknown>" ||
                           startsWith(F.Function, "libcudart"));
      });
  if (Entry == Frames.end() || Entry->Line || isPlumbing(*Entry) ||
      containsAny(Entry->Function, {"(", "::"}) ||
      !(startsWith(Entry->Function, "cuda") ||
        startsWith(Entry->Function, "__cuda")))
    return;
  if (Call)
    *Call = Entry->Function.substr(0, Entry->Function.find("_pt"));
  Frames.erase(Frames.begin(), std::next(Entry));
}

// "Suite.Name", from the function that GoogleTest's macros define.
static std::string googleTestOf(const StackFrame &F) {
  const size_t End = F.Function.rfind("::TestBody()");
  std::string Class = F.Function.substr(0, End);
  Class = Class.substr(0, Class.find('<'));
  Class.erase(0, Class.rfind(':') + 1);
  const size_t Suffix = Class.rfind("_Test"), Middle = Class.find('_');
  if (End == std::string::npos || Suffix == std::string::npos ||
      Middle == Suffix)
    return "";
  return Class.erase(Suffix).replace(Middle, 1, ".");
}

// The frames around the user's outermost one are a test runner's or a
// launcher's.
static void addPythonFrames(const CapturedStack &Trace, Stack &Frames) {
  const auto &All = Trace.PythonFrames;
  const auto Outermost =
      std::find_if(All.rbegin(), All.rend(), [&](const StackFrame *F) {
        return F->IsUserCode && !(Trace.Test && F->Function == "<module>");
      });
  std::for_each(All.begin(),
                Outermost == All.rend() ? All.end() : Outermost.base(),
                [&Frames](const StackFrame *F) {
                  if (F->File != python::OwnFile)
                    Frames.push_back(*F);
                });
}

Stack cudasan::symbolize(StackTrace Trace, std::string *Call) {
  if (!Trace || options().MallocContextSize == 0)
    return {};
  Stack Frames = symbolizeNative(*Trace);
  dropRuntimeApiFrames(Frames, Call);
  Frames.erase(Frames.begin(),
               std::find_if_not(Frames.begin(), Frames.end(), isPlumbing));
  const auto Last =
      std::find_if(Frames.begin(), Frames.end(), [](const auto &F) {
        return F.Function == "main" || !googleTestOf(F).empty();
      });
  std::string Test = Last == Frames.end() ? "" : googleTestOf(*Last);
  Frames.resize(std::min<size_t>(Last - Frames.begin() + (Last != Frames.end()),
                                 options().MallocContextSize));
  for (StackFrame &F : Frames)
    F.IsUserCode = !isPlumbing(F) && !isLibraryHeader(F.File) &&
                   (F.Line || Trace->PythonFrames.empty());
  addPythonFrames(*Trace, Frames);
  // pytest adds the phase, as in "test_a.py::test_b (call)".
  if (const std::string Running = Trace->Test ? Trace->Test : "";
      !Running.empty())
    Test = Running.substr(0, Running.rfind(" ("));
  if (!Frames.empty())
    Frames.back().Test = Test;
  return Frames;
}
