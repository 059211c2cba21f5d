#include "frontend/ToolRules.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

template <unsigned Length>
static DiagnosticBuilder diagnose(const Decl &At,
                                  DiagnosticsEngine::Level Level,
                                  const char (&Format)[Length]) {
  DiagnosticsEngine &Engine = At.getASTContext().getDiagnostics();
  return Engine.Report(At.getLocation(), Engine.getCustomDiagID(Level, Format));
}

static bool isInSystemHeader(const Decl &D) {
  return D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

// To C++, a callback with the wrong parameters is an overload, which would
// never be called.
static void checkCallback(const FunctionDecl &F) {
  const FunctionDecl *Declared = nullptr;
  for (const NamedDecl *Other :
       F.getTranslationUnitDecl()->lookup(F.getDeclName()))
    if (const auto *Function = dyn_cast<FunctionDecl>(Other);
        Function && isInSystemHeader(*Function->getFirstDecl()))
      Declared = Function->getFirstDecl();
  if (!Declared) {
    diagnose(F, DiagnosticsEngine::Error,
             "there is no callback %0; <cudasan/tool.h> lists them")
        << &F;
  } else if (F.getFirstDecl() != Declared) {
    diagnose(F, DiagnosticsEngine::Error,
             "the callback %0 has the wrong signature; it must be a global "
             "%select{host|__device__}1 function of type %2")
        << &F << Declared->hasAttr<CUDADeviceAttr>() << Declared->getType();
    diagnose(*Declared, DiagnosticsEngine::Note, "it is declared here");
  } else if (F.isInlined()) {
    diagnose(F, DiagnosticsEngine::Error, "the callback %0 must not be inline")
        << &F;
  }
}

static void checkDeclarations(const DeclContext &Scope) {
  for (const Decl *D : Scope.decls()) {
    if (isInSystemHeader(*D) || D->isImplicit())
      continue;
    const FunctionDecl *F = D->getAsFunction();
    if (F && F->getIdentifier() &&
        F->getName().starts_with_insensitive("cudasan_on"))
      checkCallback(*F);
    if (F && F->hasAttr<CUDAGlobalAttr>())
      diagnose(*F, DiagnosticsEngine::Error, "a tool cannot have the kernel %0")
          << F;
    if (const auto *V = dyn_cast<VarDecl>(D);
        V && !V->getType().isConstant(V->getASTContext()) &&
        (V->hasAttr<CUDADeviceAttr>() || V->hasAttr<CUDAConstantAttr>() ||
         V->hasAttr<CUDASharedAttr>()))
      diagnose(*V, DiagnosticsEngine::Error,
               "each source file would get its own %0; make it a member of "
               "cudasan_state")
          << V;
    if (const auto *Inner = dyn_cast<DeclContext>(D))
      checkDeclarations(*Inner);
  }
}

void cudasan::checkTool(ASTContext &Context) {
  checkDeclarations(*Context.getTranslationUnitDecl());
}
