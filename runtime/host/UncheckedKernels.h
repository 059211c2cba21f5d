// The kernels that ran without checks. Any thread may call it.

#ifndef CUDASAN_HOST_UNCHECKEDKERNELS_H
#define CUDASAN_HOST_UNCHECKEDKERNELS_H

#include <mutex>
#include <set>
#include <string>

namespace cudasan {

class UncheckedKernels {
public:
  // Symbol is empty if CUDA cannot name the kernel.
  void add(const std::string &Symbol);
  // The text of the warning at exit; empty if there is nothing to say.
  std::string describe();

private:
  std::mutex Mutex;
  std::set<std::string> Symbols;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNCHECKEDKERNELS_H
