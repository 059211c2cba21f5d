// The functions have hundreds of prototypes, and a process may have two
// versions of a library. So each wrapper is a stub that only gives its number
// to one routine, which handles the arguments as words.

#include "runtime/host/intercept/libraries/Libraries.h"

#include "runtime/abi/Version.h"
#include "runtime/host/calls/Call.h"
#include "runtime/host/process/Process.h"
#include "runtime/host/support/Interpose.h"
#include "runtime/host/support/Output.h"

#include <dlfcn.h>
#include <set>

using namespace cudasan;

#define STUB_COUNT 2048
#define STUB_SIZE 16

namespace {
struct WrappedFunction {
  const calls::Library *Of;
  const calls::Function *Row;
  const calls::LoadedLibrary *In;
  void *Real;
};

// The registers that pass arguments under the System V ABI. No function in the
// table has more than two floating-point parameters.
struct ArgumentRegisters {
  std::array<uint64_t, 6> Words;
  std::array<double, 2> Floats;
};

constexpr size_t MostLibraryWords = 24;
using LibraryWords = std::array<uint64_t, MostLibraryWords>;
} // namespace

static std::array<WrappedFunction, STUB_COUNT> WrappedFunctions;

// A function ignores the arguments past its own.
template <size_t... Numbers>
static int callWithWords(void *Function, const LibraryWords &Words,
                         const std::array<double, 2> &Floats,
                         std::index_sequence<Numbers...>) {
  using Type = int(decltype(uint64_t(Numbers))..., double, double);
  return reinterpret_cast<Type *>(Function)(Words[Numbers]..., Floats[0],
                                            Floats[1]);
}

// Returns false if the call must be skipped.
static bool checkLibraryCall(calls::Call &C) {
  if (!C.Row.Describe)
    return true;
  C.Row.Describe(C);
  cudaStream_t Stream =
      C.Stream && !*C.Stream ? cudaStreamLegacy : C.Stream.value_or(nullptr);
  return sanitizer().Copies.checkOperands(
      {C.Row.Name.c_str(), Stream, C.begin(), C.end()});
}

extern "C" {
extern const char __cudasan_library_stubs[];

[[gnu::used]] int __cudasan_call_library(uint32_t Number,
                                         const ArgumentRegisters &Registers,
                                         const uint64_t *OnStack) {
  // What a library asks of itself or another is not the program's doing.
  static thread_local unsigned Depth;
  const WrappedFunction &F = WrappedFunctions[Number];
  LibraryWords Words = {};
  for (size_t I = 0; I < F.Row->Parameters.size(); ++I)
    Words[I] = I < Registers.Words.size() ? Registers.Words[I]
                                          : OnStack[I - Registers.Words.size()];
  calls::Call C(*F.Row, *F.In, Words.data());
  const bool IsSeen = Depth == 0 && !isForkedChild();
  if (IsSeen && !checkLibraryCall(C))
    return F.Of->InvalidValue;
  ++Depth;
  const int Status = callWithWords(F.Real, Words, Registers.Floats,
                                   std::make_index_sequence<Words.size()>());
  --Depth;
  if (IsSeen && F.Row->Describe)
    sanitizer().Observers.notify(&Observer::afterLibraryCall);
  if (IsSeen && Status == 0 && F.Row->Follow)
    F.Row->Follow(C);
  return Status;
}
} // extern "C"

// clang-format off
asm(R"(
  .pushsection .text
  .balign )" CUDASAN_QUOTE(STUB_SIZE) R"(
  .globl __cudasan_library_stubs
  .hidden __cudasan_library_stubs
  .type __cudasan_library_stubs, @function
__cudasan_library_stubs:
  .cfi_startproc
  .set .Lnumber, 0
  .rept )" CUDASAN_QUOTE(STUB_COUNT) R"(
  endbr64
  mov $.Lnumber, %r11d
  jmp .Lcall_library
  .balign )" CUDASAN_QUOTE(STUB_SIZE) R"(
  .set .Lnumber, .Lnumber + 1
  .endr
.Lcall_library:
  sub $72, %rsp
  .cfi_adjust_cfa_offset 72
  .set .Loffset, 0
  .irp saved, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1
  movq %\saved, .Loffset(%rsp)
  .set .Loffset, .Loffset + 8
  .endr
  mov %r11d, %edi
  mov %rsp, %rsi
  lea 80(%rsp), %rdx
  call __cudasan_call_library
  add $72, %rsp
  .cfi_adjust_cfa_offset -72
  ret
  .cfi_endproc
  .size __cudasan_library_stubs, . - __cudasan_library_stubs
  .popsection
)");
// clang-format on

static bool wrapLibrary(void *Handle, const calls::Library &Table) {
  static std::atomic<size_t> UsedStubs;
  const size_t First = UsedStubs.fetch_add(Table.Functions.size());
  if (First + Table.Functions.size() > STUB_COUNT)
    return false;
  auto *const Loaded = new calls::LoadedLibrary;
  for (const std::string_view Query : Table.Queries)
    Loaded->Queries.emplace_back(Query,
                                 dlsym(Handle, std::string(Query).c_str()));
  std::vector<Redirection> Redirections;
  for (const calls::Function &Row : Table.Functions) {
    const size_t Number = First + Redirections.size();
    WrappedFunctions[Number] = {&Table, &Row, Loaded, nullptr};
    Redirections.push_back(
        {Row.Symbol,
         const_cast<char *>(__cudasan_library_stubs + Number * STUB_SIZE),
         &WrappedFunctions[Number].Real});
  }
  return interpose(Handle, Redirections, Spread::ByLoader);
}

// Most processes load none of these, so a table is built at its first use.
template <calls::Library (*Build)()> static const calls::Library &tableOf() {
  static const auto *const Table = new calls::Library(Build());
  return *Table;
}

// The SONAME of each version that is known.
constexpr std::pair<const char *, const calls::Library &(*)()>
    KnownLibraries[] = {{"libcublas.so.12", tableOf<calls::cublas>},
                        {"libcublas.so.13", tableOf<calls::cublas>},
                        {"libcublasLt.so.12", tableOf<calls::cublasLt>},
                        {"libcublasLt.so.13", tableOf<calls::cublasLt>},
                        {"libcufft.so.11", tableOf<calls::cufft>},
                        {"libcufft.so.12", tableOf<calls::cufft>},
                        {"libcurand.so.10", tableOf<calls::curand>},
                        {"libnccl.so.2", tableOf<calls::nccl>}};

// It takes no lock around the loader's, since a library's constructor may call
// it.
void hook::wrapLibraries() {
  static std::atomic<uint64_t> SeenLoads;
  if (const uint64_t Loads = countLoads();
      SeenLoads.exchange(Loads) == Loads || isForkedChild())
    return;
  static std::mutex Mutex;
  static auto *const Claimed = new std::set<void *>;
  for (const auto &[Version, Table] : KnownLibraries) {
    // The library then stays loaded, as its stubs need.
    void *Handle = dlopen(Version, RTLD_LAZY | RTLD_NOLOAD);
    if (const std::lock_guard Lock(Mutex);
        !Handle || !Claimed->insert(Handle).second)
      continue;
    if (!wrapLibrary(Handle, Table()))
      warn(std::string("cannot wrap ") + Version +
           ", so the operands of its calls go unchecked");
  }
  // The program must not find our failed look-ups.
  dlerror();
}

// See runtime/common/Preload.h.
extern "C" __attribute__((visibility("default"))) void
__cudasan_wrap_libraries() {
  hook::wrapLibraries();
}
