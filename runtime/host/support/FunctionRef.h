// A reference to a callable, like llvm::function_ref, which the runtime cannot
// link. Unlike std::function it never allocates. It does not own the callable,
// so use it for parameters only.

#ifndef CUDASAN_HOST_SUPPORT_FUNCTIONREF_H
#define CUDASAN_HOST_SUPPORT_FUNCTIONREF_H

#include <type_traits>
#include <utility>

namespace cudasan {

template <class Signature> class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
  template <class Callable,
            class = std::enable_if_t<!std::is_same_v<Callable, FunctionRef>>>
  FunctionRef(const Callable &Function)
      : Target(&Function),
        Invoke([](const void *Erased, Parameters... Given) -> Result {
          return (*static_cast<const Callable *>(Erased))(
              std::forward<Parameters>(Given)...);
        }) {}

  Result operator()(Parameters... Given) const {
    return Invoke(Target, std::forward<Parameters>(Given)...);
  }

private:
  const void *Target;
  Result (*Invoke)(const void *, Parameters...);
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_FUNCTIONREF_H
