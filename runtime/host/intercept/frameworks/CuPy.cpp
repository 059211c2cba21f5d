// CuPy's pool has hooks only for Python code, so the runtime brings its own:
// cupy_hook.py, which calls the functions at the end of this file.

#include "runtime/host/intercept/frameworks/Frameworks.h"
#include "runtime/host/support/Addresses.h"
#include "runtime/host/support/PythonFrames.h"

#include <dlfcn.h>

using namespace cudasan;

asm(".pushsection .rodata\n"
    "CuPyHookSource: .incbin \"" CUDASAN_CUPY_HOOK "\"\n.byte 0\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char CuPyHookSource[];

template <class Result, class... Parameters>
static Result callPython(const char *Name, Parameters... Given) {
  return reinterpret_cast<Result (*)(Parameters...)>(dlsym(RTLD_DEFAULT, Name))(
      Given...);
}

// The interpreter calls it between two instructions, with its lock held.
static int importHookModule(void *) {
  constexpr int FileInput = 257;
  void *Code = callPython<void *>("Py_CompileStringExFlags", +CuPyHookSource,
                                  +python::OwnFile, FileInput, nullptr, -1);
  void *Module = Code ? callPython<void *>("PyImport_ExecCodeModule",
                                           +"_cudasan_cupy", Code)
                      : nullptr;
  if (!Module)
    callPython<void>("PyErr_WriteUnraisable", nullptr);
  callPython<void>("Py_DecRef", Module);
  callPython<void>("Py_DecRef", Code);
  return 0;
}

void cudasan::hookCuPy() {
  static bool IsDone;
  IsDone =
      IsDone ||
      (python::isPresent() && callPython<int>("Py_IsInitialized") &&
       callPython<int>("Py_AddPendingCall", importHookModule, nullptr) == 0);
}

static Framework CuPy;

#pragma GCC visibility push(default)
extern "C" {

void __cudasan_cupy_start() { CuPy = addFramework("CuPy"); }

void __cudasan_cupy_hand_out(void *Begin, size_t Size, size_t BlockSize,
                             cudaStream_t Stream) {
  const auto Find = [Stream] { return Stream; };
  const FunctionRef<cudaStream_t()> FindStream = Find;
  handOutTensor(CuPy, {Begin, Size}, BlockSize, &FindStream);
}

void __cudasan_cupy_take_back(void *Begin) {
  takeBackTensor(CuPy, addressOf(Begin));
}

} // extern "C"
#pragma GCC visibility pop
