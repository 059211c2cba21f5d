// Formats the output of a kernel's printf.

#ifndef CUDASAN_CPU_SIMT_PRINTF_H
#define CUDASAN_CPU_SIMT_PRINTF_H

#include <string>

namespace cudasan::cpu::simt {

struct Formatted {
  std::string Text;
  int ArgumentCount = 0;
};

// Arguments holds the promoted values in order, each aligned to its size.
Formatted formatDeviceOutput(const char *Format, const void *Arguments);

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_PRINTF_H
