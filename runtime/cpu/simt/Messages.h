// What running kernels tell the user. Any thread may call these.

#ifndef CUDASAN_CPU_SIMT_MESSAGES_H
#define CUDASAN_CPU_SIMT_MESSAGES_H

#include "runtime/abi/Cpu.h"

#include <string>

namespace cudasan::cpu::simt {

// "(1,2,3)"
std::string describe(abi::Index3 Index);
// The demangled name.
std::string describe(const abi::CpuKernel &Kernel);
// " at file:line", or nothing if the site is unknown.
std::string atSite(const char *Site);

void warn(const std::string &Message);
// Ends the process. Only the first caller's message is shown.
[[noreturn]] void fatal(const std::string &Message);

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_MESSAGES_H
