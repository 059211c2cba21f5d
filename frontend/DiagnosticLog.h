// Writes the log that runtime/common/ClangErrorLog.h describes.

#ifndef CUDASAN_FRONTEND_DIAGNOSTICLOG_H
#define CUDASAN_FRONTEND_DIAGNOSTICLOG_H

#include "clang/Frontend/CompilerInstance.h"

namespace cudasan {

// Appends to Path, so that the host's compile and each device's share one log.
// Clang goes on printing its diagnostics as before.
void logDiagnostics(clang::CompilerInstance &Compiler, const std::string &Path);

} // namespace cudasan

#endif // CUDASAN_FRONTEND_DIAGNOSTICLOG_H
