// cudasan_describe, which a person calls from a debugger.

#include "runtime/host/process/Process.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;

static std::string describeAddress(uint64_t Address,
                                   const std::optional<Region> &Reported) {
  Report R;
  R.Address = Address;
  R.Nearest = sanitizer().Faults.findRegion(Address);
  // Only the failing thread knew its shared and local variables.
  if (Reported && Reported->Kind != abi::ObjectKind::None &&
      Reported->Begin <= Address && Address <= Reported->End)
    R.Nearest = Reported;
  if (R.Nearest)
    return formatAddress(R, workingDirectory());

  if (const std::optional<MemoryRange> Range =
          sanitizer().Registry.backend().findRange(Address)) {
    Region &Other = R.Nearest.emplace();
    Other.Begin = Range->Begin;
    Other.End = Range->Begin + Range->Size;
    R.Explanation = "that is a variable, or memory that cudasan does not track";
  }
  return formatAddress(R, workingDirectory());
}

extern "C" __attribute__((visibility("default"))) void
cudasan_describe(const void *Address) {
  sanitizer().Debug.answer([Address](const std::optional<Region> &Reported) {
    return describeAddress(reinterpret_cast<uint64_t>(Address), Reported);
  });
}
