#include "driver/support/Files.h"

#include "driver/support/Diagnostics.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudasan::driver {

std::string contentsOf(const std::string &Path) {
  const auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

Error writeFile(const std::string &Path, StringRef Contents) {
  if (const std::error_code EC = sys::writeFileWithEncoding(Path, Contents))
    return createStringError("cannot write " + quote(Path) + ": " +
                             EC.message());
  return Error::success();
}

} // namespace cudasan::driver
