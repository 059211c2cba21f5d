#include "frontend/TypeTable.h"

#include "runtime/abi/Types.h"

#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace cudasan;
namespace json = llvm::json;

// Empty unless the type is a floating-point number that the runtime can print.
static StringRef floatFormatOf(QualType Type, int64_t Size) {
  if (const RecordDecl *Record = Type->getAsRecordDecl())
    return llvm::StringSwitch<StringRef>(Record->getName())
        .Case("__half", "half")
        .Case("__nv_bfloat16", "bfloat")
        .Case("__nv_fp8_e4m3", "e4m3")
        .Case("__nv_fp8_e5m2", "e5m2")
        .Default("");
  if (!Type->isRealFloatingType() || Size > 8)
    return "";
  if (Size == 2)
    return Type->isBFloat16Type() ? "bfloat" : "half";
  return Size == 4 ? "float" : "double";
}

static json::Object describeInteger(QualType Type) {
  if (Type->isBooleanType())
    return json::Object{{"kind", "bool"}};
  if (Type->isSpecificBuiltinType(BuiltinType::Char_S) ||
      Type->isSpecificBuiltinType(BuiltinType::Char_U))
    return json::Object{{"kind", "char"}};
  json::Object Result{{"kind", Type->isSignedIntegerOrEnumerationType()
                                   ? "signed"
                                   : "unsigned"}};
  constexpr size_t MaxEnumerators = 256;
  json::Object Names;
  if (const EnumDecl *Enum = Type->getAsEnumDecl())
    for (const EnumConstantDecl *Constant : Enum->enumerators())
      if (Names.size() < MaxEnumerators)
        Names.try_emplace(toString(Constant->getInitVal(), 10),
                          Constant->getNameAsString());
  if (!Names.empty())
    Result["names"] = std::move(Names);
  return Result;
}

static std::string nameOf(const FieldDecl &Field) {
  const auto *Closure = dyn_cast<CXXRecordDecl>(Field.getParent());
  if (!Closure || !Closure->isLambda())
    return Field.getNameAsString();
  const LambdaCapture *Capture = Closure->getCapture(Field.getFieldIndex());
  return Capture->capturesVariable()
             ? Capture->getCapturedVar()->getNameAsString()
             : "this";
}

// An incomplete type has size 0. Instantiating a template to find its size
// could change what the program means.
int64_t TypeTable::sizeOf(QualType Type) const {
  return Type->isIncompleteType() || !Type->isObjectType() ||
                 !Type->isConstantSizeType()
             ? 0
             : Context.getTypeSizeInChars(Type).getQuantity();
}

std::string TypeTable::spell(QualType Type) const {
  constexpr size_t MaxLength = 100;
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.AnonymousTagLocations = false;
  Policy.SuppressUnwrittenScope = true;
  const std::string Text = Type.getUnqualifiedType().getAsString(Policy);
  return Text.size() > MaxLength
             ? json::fixUTF8(Text.substr(0, MaxLength)) + "..."
             : json::fixUTF8(Text);
}

json::Array TypeTable::fieldsOf(const RecordDecl &Record, unsigned Depth) {
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
  json::Array Fields;
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (const CXXRecordDecl *Parent = Base.getType()->getAsCXXRecordDecl();
          !Base.isVirtual() && !Parent->isEmpty())
        Fields.push_back(json::Object{
            {"name", ""},
            {"type", indexOf(Base.getType(), Depth + 1)},
            {"offset", Context.toBits(Layout.getBaseClassOffset(Parent))}});
  for (const FieldDecl *Field : Record.fields()) {
    if (Field->isUnnamedBitField() || Field->isZeroSize(Context))
      continue;
    json::Object Member{
        {"name", nameOf(*Field)},
        {"type", indexOf(Field->getType(), Depth + 1)},
        {"offset", Layout.getFieldOffset(Field->getFieldIndex())}};
    if (Field->isBitField())
      Member["width"] = Field->getBitWidthValue();
    Fields.push_back(std::move(Member));
  }
  return Fields;
}

json::Object TypeTable::describe(QualType Type, unsigned Depth) {
  const int64_t Size = sizeOf(Type);
  const auto ArrayOf = [&](QualType Element, uint64_t Count) {
    return json::Object{{"kind", "array"},
                        {"element", indexOf(Element, Depth + 1)},
                        {"count", Count}};
  };
  if (const StringRef Format = floatFormatOf(Type, Size); !Format.empty())
    return json::Object{{"kind", "float"}, {"format", Format}};
  if (Type->isPointerType())
    return json::Object{{"kind", "pointer"},
                        {"stride", sizeOf(Type->getPointeeType())}};
  if (Type->isIntegralOrEnumerationType() && 0 < Size && Size <= 8)
    return describeInteger(Type);
  if (Size == 0 || Depth >= abi::MaxTypeDepth || Types.size() >= abi::MaxTypes)
    return json::Object{{"kind", "bytes"}};
  if (const ConstantArrayType *Array = Context.getAsConstantArrayType(Type))
    return ArrayOf(Array->getElementType(), Array->getZExtSize());
  if (const auto *Vector = Type->getAs<VectorType>();
      Vector && !Type->isExtVectorBoolType())
    return ArrayOf(Vector->getElementType(), Vector->getNumElements());
  if (const auto *Complex = Type->getAs<ComplexType>())
    return ArrayOf(Complex->getElementType(), 2);
  if (const RecordDecl *Record = Type->getAsRecordDecl())
    return json::Object{{"kind", "record"},
                        {"fields", fieldsOf(*Record->getDefinition(), Depth)}};
  return json::Object{{"kind", "bytes"}};
}

int64_t TypeTable::indexOf(QualType Type, unsigned Depth) {
  if (const auto Found = Indices.find(Type); Found != Indices.end())
    return Found->second;
  const QualType Stored = Type->isReferenceType()
                              ? Context.getPointerType(Type->getPointeeType())
                              : Type;
  json::Object Entry = describe(Stored, Depth);
  Entry["size"] = sizeOf(Stored);
  // The names of a library's class templates can run to megabytes.
  if (!Entry.get("fields"))
    Entry["spelling"] = spell(Type);
  Types.push_back(std::move(Entry));
  return Indices[Type] = int64_t(Types.size()) - 1;
}

void TypeTable::addValue(StringRef Name, QualType Type) {
  Values.push_back(json::Object{{"name", Name.str()},
                                {"type", indexOf(Type, 0)},
                                {"spelling", spell(Type)}});
}

std::string TypeTable::finish() && {
  return llvm::formatv("{0}",
                       json::Value(json::Object{{"values", std::move(Values)},
                                                {"types", std::move(Types)}}));
}
