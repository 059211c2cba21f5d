// The calling thread's Python stack, in a process that has CPython 3.10
// to 3.14.
//
// Frameworks call CUDA without the interpreter's lock, and taking it under
// their own locks could deadlock. So this reads the thread's frames directly,
// as the interpreter's own fault handler does. They cannot change during the
// call.

#ifndef CUDASAN_HOST_SUPPORT_PYTHONFRAMES_H
#define CUDASAN_HOST_SUPPORT_PYTHONFRAMES_H

#include "runtime/host/support/Types.h"

namespace cudasan::python {

// The file name of the runtime's own Python code.
constexpr char OwnFile[] = "<frozen cudasan>";

// Whether the process has an interpreter whose frames can be read.
bool isPresent();
// An address in the interpreter's binary.
uintptr_t interpreterAddress();

// Valid only until the thread returns to Python.
struct RawFrame {
  const char *Code;
  // The offset in bytes of the instruction that is running.
  int Offset;
  // Tells apart the code objects that have had one address.
  uintptr_t Identity;
};

// Writes up to Most frames, innermost first, and returns their number.
size_t readFrames(RawFrame *Into, size_t Most);
StackFrame describeFrame(const RawFrame &Frame);

// pytest's name for the test that is running, or null. The text lives as long
// as the process.
const char *currentTest();

} // namespace cudasan::python

#endif // CUDASAN_HOST_SUPPORT_PYTHONFRAMES_H
