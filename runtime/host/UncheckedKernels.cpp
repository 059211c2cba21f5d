#include "runtime/host/UncheckedKernels.h"

#include "runtime/host/StackTrace.h"

using namespace cudasan;

void UncheckedKernels::add(const std::string &Symbol) {
  const std::lock_guard Lock(Mutex);
  Symbols.insert(Symbol);
}

std::string UncheckedKernels::describe() {
  constexpr size_t MostListed = 10, LongestName = 200;
  const std::lock_guard Lock(Mutex);
  if (Symbols.empty())
    return "";
  std::string Text = "these kernels ran unchecked:";
  size_t Listed = 0;
  for (const std::string &Symbol : Symbols) {
    if (Listed == MostListed)
      return Text + "\n    and " + std::to_string(Symbols.size() - Listed) +
             " more";
    const std::string Name =
        Symbol.empty() ? "one or more of unknown name" : demangle(Symbol);
    Text += "\n    " + Name.substr(0, LongestName);
    if (Name.size() > LongestName)
      Text += "...";
    ++Listed;
  }
  return Text;
}
