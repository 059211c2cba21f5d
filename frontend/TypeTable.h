// Writes the type tables of runtime/abi/Types.h.

#ifndef CUDASAN_FRONTEND_TYPETABLE_H
#define CUDASAN_FRONTEND_TYPETABLE_H

#include "clang/AST/ASTContext.h"
#include "llvm/Support/JSON.h"

namespace cudasan {

class TypeTable {
public:
  explicit TypeTable(clang::ASTContext &Context) : Context(Context) {}

  void addValue(llvm::StringRef Name, clang::QualType Type);
  std::string finish() &&;

private:
  int64_t indexOf(clang::QualType Type, unsigned Depth);
  llvm::json::Object describe(clang::QualType Type, unsigned Depth);
  llvm::json::Array fieldsOf(const clang::RecordDecl &Record, unsigned Depth);
  int64_t sizeOf(clang::QualType Type) const;
  std::string spell(clang::QualType Type) const;

  clang::ASTContext &Context;
  llvm::json::Array Values, Types;
  llvm::DenseMap<clang::QualType, int64_t> Indices;
};

} // namespace cudasan

#endif // CUDASAN_FRONTEND_TYPETABLE_H
