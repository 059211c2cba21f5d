// Refuses what would silently go wrong in a custom tool's source.

#ifndef CUDASAN_FRONTEND_TOOLRULES_H
#define CUDASAN_FRONTEND_TOOLRULES_H

#include "clang/AST/ASTContext.h"

namespace cudasan {

void checkTool(clang::ASTContext &Context);

} // namespace cudasan

#endif // CUDASAN_FRONTEND_TOOLRULES_H
