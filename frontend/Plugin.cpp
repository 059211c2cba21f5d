// The Clang plugin. It annotates kernels with what only the front end knows:
// the names and types of their parameters. These arguments change its job:
//
//   tool      Check a custom tool's source instead.
//   no-types  Annotate nothing.
//   family    Also widen the target, as from sm_100 to sm_100f.
//
// Under cudasan-nvcc, it also logs Clang's errors.

#include "frontend/DiagnosticLog.h"
#include "frontend/ToolRules.h"
#include "frontend/TypeTable.h"
#include "runtime/abi/Types.h"
#include "runtime/common/ClangErrorLog.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

#include <cstdlib>

using namespace clang;
using namespace cudasan;

static void annotateTypes(FunctionDecl &F) {
  ASTContext &Context = F.getASTContext();
  if (!F.doesThisDeclarationHaveABody() || F.isDependentContext() ||
      Context.getDiagnostics().hasErrorOccurred())
    return;
  TypeTable Table(Context);
  if (F.hasAttr<CUDAGlobalAttr>() && Context.getLangOpts().CUDAIsDevice)
    for (const ParmVarDecl *Parameter : F.parameters())
      Table.addValue(Parameter->getName(), Parameter->getType());
  else if (F.getIdentifier() && F.getName() == cudasan::abi::TypeOfName)
    Table.addValue("", F.getTemplateSpecializationArgs()->get(0).getAsType());
  else
    return;
  F.addAttr(AnnotateAttr::CreateImplicit(
      Context, cudasan::abi::TypesAnnotation + std::move(Table).finish(),
      nullptr, 0));
}

static void visit(Decl &D) {
  if (auto *F = dyn_cast<FunctionDecl>(&D))
    annotateTypes(*F);
  else if (isa<NamespaceDecl, LinkageSpecDecl>(D))
    for (Decl *Member : cast<DeclContext>(D).decls())
      visit(*Member);
}

namespace {
// Instantiations of templates arrive as top-level declarations too.
struct Annotator : ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      visit(*D);
    return true;
  }

  void HandleInlineFunctionDefinition(FunctionDecl *F) override { visit(*F); }
};

struct ToolChecker : ASTConsumer {
  void HandleTranslationUnit(ASTContext &Context) override {
    checkTool(Context);
  }
};

struct Action : PluginASTAction {
  bool IsTool = false;
  bool AnnotatesTypes = true;
  bool TargetsFamily = false;

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    if (const char *Log = std::getenv(ClangErrorLogVariable))
      logDiagnostics(Compiler, Log);
    // LLVM knows the family targets but Clang's front end refuses them, so the
    // suffix is added only after Clang has checked the name.
    if (TargetsFamily)
      Compiler.getTargetOpts().CPU += 'f';
    if (IsTool)
      return std::make_unique<ToolChecker>();
    if (AnnotatesTypes)
      return std::make_unique<Annotator>();
    return std::make_unique<ASTConsumer>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &Arguments) override {
    IsTool = llvm::is_contained(Arguments, "tool");
    AnnotatesTypes = !llvm::is_contained(Arguments, "no-types");
    TargetsFamily = llvm::is_contained(Arguments, "family");
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static const FrontendPluginRegistry::Add<Action>
    Registration("cudasan", "Describes types to cudasan's runtime");
