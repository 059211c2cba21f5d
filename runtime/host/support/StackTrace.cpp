#include "runtime/host/support/StackTrace.h"

#include "runtime/host/support/Output.h"

#include <algorithm>
#include <array>
#include <backtrace.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>
#include <unwind.h>

using namespace cudasan;

// Room for the frames of the runtime, the shim and the launch stub.
constexpr unsigned OwnFrames = 12;

namespace {
// A cache, since unwinding costs as much as a launch. If the words that held a
// stack's return addresses still hold them, the stack is the same. Below a
// frame whose size varies, stale words can at worst give a report the wrong
// callers.
struct RecentStack {
  const void *Top;
  StackTrace Trace;
  std::array<const uintptr_t *, MaxStackDepth + OwnFrames> Words;

  bool isCurrent(const void *CurrentTop) const {
    // The first address is in captureStack, and its word is dead.
    return Top == CurrentTop &&
           std::equal(Trace->begin() + 1, Trace->end(), Words.begin() + 1,
                      [](uintptr_t Address, const uintptr_t *Word) {
                        return *Word == Address;
                      });
  }
};

struct Unwinding {
  RecentStack &Stack;
  std::vector<uintptr_t> Addresses;
};
} // namespace

static _Unwind_Reason_Code addReturnAddress(_Unwind_Context *Frame,
                                            void *State) {
  auto &[Stack, Addresses] = *static_cast<Unwinding *>(State);
  if (!_Unwind_GetIP(Frame) ||
      Addresses.size() == options().MallocContextSize + OwnFrames)
    return _URC_END_OF_STACK;
  Stack.Words[Addresses.size()] =
      reinterpret_cast<const uintptr_t *>(_Unwind_GetCFA(Frame)) - 1;
  Addresses.push_back(_Unwind_GetIP(Frame));
  return _URC_NO_REASON;
}

__attribute__((noinline)) StackTrace cudasan::captureStack() {
  constexpr size_t RecentCount = 32;
  static thread_local RecentStack Recent[RecentCount];
  static thread_local size_t Oldest = 0;
  const void *Top = __builtin_frame_address(0);
  for (const RecentStack &Each : Recent)
    if (Each.isCurrent(Top))
      return Each.Trace;

  Unwinding Found = {Recent[Oldest++ % RecentCount], {}};
  _Unwind_Backtrace(addReturnAddress, &Found);
  Found.Stack.Top = Found.Addresses.empty() ? nullptr : Top;
  static std::mutex Mutex;
  static auto *const Traces = new std::set<std::vector<uintptr_t>>;
  const std::lock_guard Lock(Mutex);
  return Found.Stack.Trace = &*Traces->insert(Found.Addresses).first;
}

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
  return containsAny(F.Function,
                     {"__cudasan_", "__wrap_", "__device_stub__"}) ||
         containsAny(F.File,
                     {"/cuda_runtime.h", "/cudasan/cudasan.h", "/nvtx3/"}) ||
         F.Function.rfind("nvtxMem", 0) == 0 ||
         F.Function.rfind("cudasan_pool_", 0) == 0;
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
  static backtrace_state *const State =
      backtrace_create_state(nullptr, /*threaded=*/1, ignoreError, nullptr);
  const size_t Before = Frames.size();
  backtrace_pcinfo(State, Address, addFrame, ignoreError, &Frames);
  if (Frames.size() == Before)
    Frames.emplace_back();

  // The symbol has the scope and parameters that line tables leave out. But a
  // launch stub's symbol may be that of its kernel.
  StackFrame &Outermost = Frames.back();
  if (!containsAny(Outermost.Function, {"__device_stub__"}))
    backtrace_syminfo(State, Address, nameFrame, ignoreError, &Outermost);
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

Stack cudasan::symbolize(StackTrace Trace) {
  Stack Frames;
  if (!Trace || options().MallocContextSize == 0)
    return Frames;
  const void *Runtime =
      binaryOf(reinterpret_cast<uintptr_t>(&symbolize)).dli_fbase;
  for (const uintptr_t ReturnAddress : *Trace)
    if (binaryOf(ReturnAddress).dli_fbase != Runtime)
      addFramesAt(ReturnAddress - 1, Frames);

  Frames.erase(Frames.begin(),
               std::find_if_not(Frames.begin(), Frames.end(), isPlumbing));
  const auto Main =
      std::find_if(Frames.begin(), Frames.end(),
                   [](const auto &F) { return F.Function == "main"; });
  Frames.resize(std::min<size_t>(Main - Frames.begin() + (Main != Frames.end()),
                                 options().MallocContextSize));
  for (StackFrame &F : Frames)
    F.IsUserCode = !isPlumbing(F) && !isLibraryHeader(F.File);
  return Frames;
}
