// Expands LLVM's escapes, then reads the PTX by recursive descent.
//
// The first error empties the remaining text, which ends every loop.

#include "passes/ptx/Parser.h"

#include <algorithm>
#include <charconv>
#include <cstring>

using namespace cudasan::ptx;
using std::string_view;

// Stands on both sides of an operand's number once escapes are expanded, since
// "$" is an ordinary letter in PTX.
constexpr char ArgumentMark = '\1';

static bool isDigit(char C) { return C >= '0' && C <= '9'; }

static bool isWordCharacter(char C) {
  return isDigit(C) || (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z') ||
         C == '_' || C == '$';
}

static bool consume(string_view &Text, string_view Prefix) {
  if (Text.substr(0, Prefix.size()) != Prefix)
    return false;
  Text.remove_prefix(Prefix.size());
  return true;
}

// Format is a base, or absent.
template <class T, class... Format>
static bool consumeNumber(string_view &Text, T &Value, Format... Base) {
  const auto [End, Error] =
      std::from_chars(Text.data(), Text.data() + Text.size(), Value, Base...);
  Text.remove_prefix(End - Text.data());
  return Error == std::errc();
}

// Text follows a "$".
static std::optional<std::string> expandEscape(string_view &Text,
                                               const Immediates &Constants) {
  if (consume(Text, "$"))
    return "$";
  // The uid keeps names apart between copies of a statement. The parser sees
  // only one copy, so any number will do.
  if (consume(Text, "{:uid}"))
    return "0";
  const bool HasBraces = consume(Text, "{");
  unsigned Number = 0;
  if (!consumeNumber(Text, Number) ||
      (HasBraces && !consume(Text, "}") && !consume(Text, ":r}")))
    return std::nullopt;
  if (const auto Constant = Constants.find(Number); Constant != Constants.end())
    return std::to_string(Constant->second);
  return ArgumentMark + std::to_string(Number) + ArgumentMark;
}

static std::optional<std::string> expandEscapes(string_view Text,
                                                const Immediates &Constants) {
  if (Text.find(ArgumentMark) != string_view::npos)
    return std::nullopt;
  // "$(a$|b$)" lists dialects, of which PTX is the first.
  enum { Outside, First, Later } Dialect = Outside;
  std::string Result;
  while (!Text.empty()) {
    std::optional<std::string> Piece = "";
    if (Dialect == Outside && consume(Text, "$(")) {
      Dialect = First;
    } else if (consume(Text, "$|")) {
      Piece = "|";
      Dialect = Dialect == Outside ? Outside : Later;
    } else if (consume(Text, "$)")) {
      Piece = Dialect == Outside ? "}" : "";
      Dialect = Outside;
    } else if (consume(Text, "$")) {
      Piece = expandEscape(Text, Constants);
    } else {
      Piece = Text.substr(0, Text.find('$'));
      Text.remove_prefix(Piece->size());
    }
    if (!Piece)
      return std::nullopt;
    if (Dialect != Later)
      Result += *Piece;
  }
  if (Dialect != Outside)
    return std::nullopt;
  return Result;
}

static Operand makeOperand(Operand::OperandKind Kind, uint64_t Value = 0) {
  Operand Result;
  Result.Kind = Kind;
  Result.Value = Value;
  return Result;
}

static Operand makeSymbol(std::string Name) {
  Operand Result = makeOperand(Name == "_" ? Operand::Sink : Operand::Symbol);
  Result.Name = std::move(Name);
  return Result;
}

namespace {
class Parser {
public:
  explicit Parser(string_view Text) : Rest(Text) {}

  Snippet run() {
    std::vector<Statement> Statements;
    while (peek() || !Rest.empty()) {
      if (accept(";"))
        continue;
      Current = {};
      statement();
      Statements.push_back(std::move(Current));
    }
    if (!Error.empty())
      Statements.clear();
    return {std::move(Statements), Error};
  }

private:
  void fail(const std::string &Message) {
    if (Error.empty())
      Error =
          Current.Name.empty() ? Message : Current.spelling() + ": " + Message;
    Rest = "";
  }

  void skipPast(string_view End) {
    const size_t Position = Rest.find(End);
    if (Position == string_view::npos)
      return fail("expected '" + std::string(End) + "'");
    Rest.remove_prefix(Position + End.size());
  }

  // Skips spaces and comments. Returns zero at the end.
  char peek() {
    while (true) {
      Rest.remove_prefix(
          std::min(Rest.find_first_not_of(" \t\r\n"), Rest.size()));
      if (consume(Rest, "//"))
        Rest.remove_prefix(std::min(Rest.find('\n'), Rest.size()));
      else if (consume(Rest, "/*"))
        skipPast("*/");
      else
        return Rest.empty() ? '\0' : Rest.front();
    }
  }

  bool accept(string_view Token) { return peek() && consume(Rest, Token); }

  void expect(string_view Token) {
    if (!accept(Token))
      fail("expected '" + std::string(Token) + "'");
  }

  std::string word() {
    const size_t Length =
        std::find_if_not(Rest.begin(), Rest.end(), isWordCharacter) -
        Rest.begin();
    std::string Word(Rest.substr(0, Length));
    Rest.remove_prefix(Length);
    if (Word.empty())
      fail("expected a name");
    return Word;
  }

  std::string identifier() {
    if (isDigit(peek()))
      fail("expected a name");
    return accept("%") ? "%" + word() : word();
  }

  void statement() {
    if (accept("{")) {
      Current.Kind = Statement::OpenScope;
      if (++ScopeDepth > MaxNesting)
        fail("scopes are nested too deeply");
    } else if (accept("}")) {
      Current.Kind = Statement::CloseScope;
      ScopeDepth -= ScopeDepth != 0;
    } else if (accept(".")) {
      directive();
    } else {
      instructionOrLabel();
    }
  }

  void modifiers() {
    while (accept(".")) {
      std::string Modifier = word();
      while (consume(Rest, "::"))
        Modifier += "::" + word();
      Current.Modifiers.push_back(std::move(Modifier));
    }
  }

  void directive() {
    Current.Name = "." + word();
    modifiers();
    if (Current.Name == ".reg")
      return registers();
    Current.Kind = Statement::Directive;
    while (peek() && peek() != ';') {
      if (accept("\""))
        skipPast("\"");
      else
        Rest.remove_prefix(1);
    }
    expect(";");
  }

  void registers() {
    Current.Kind = Statement::Registers;
    do {
      const std::string Name = identifier();
      if (!accept("<")) {
        Current.Operands.push_back(makeSymbol(Name));
        continue;
      }
      const uint64_t Count = integerOf(literal());
      if (Count > MaxRegisterRange - RangedRegisters)
        return fail("too many registers");
      RangedRegisters += Count;
      for (uint64_t I = 0; I < Count; ++I)
        Current.Operands.push_back(makeSymbol(Name + std::to_string(I)));
      expect(">");
    } while (accept(","));
    expect(";");
  }

  void instructionOrLabel() {
    if (accept("@"))
      Current.Guard = named();
    Current.Name = identifier();
    if (!Current.Guard && accept(":")) {
      Current.Kind = Statement::Label;
      return;
    }
    modifiers();
    if (peek() != ';' && peek())
      Current.Operands = operands(0);
    expect(";");
  }

  std::vector<Operand> operands(unsigned Depth) {
    std::vector<Operand> List;
    do
      List.push_back(operand(Depth));
    while (accept(","));
    return List;
  }

  bool isTooDeep(unsigned Depth) {
    if (Depth > MaxNesting)
      fail("an operand is nested too deeply");
    return Depth > MaxNesting;
  }

  bool atConstant() {
    const char Next = peek();
    return isDigit(Next) || Next == '-' || Next == '+' || Next == '~' ||
           Next == '(';
  }

  Operand operand(unsigned Depth) {
    if (isTooDeep(Depth))
      return {};
    if (accept("["))
      return address(Depth + 1);
    if (atConstant())
      return shift(Depth);
    Operand First = accept("{") ? vector(Depth + 1) : named();
    if (!accept("|"))
      return First;
    Operand Pair = makeOperand(Operand::Pair);
    Pair.Elements.push_back(std::move(First));
    Pair.Elements.push_back(named());
    return Pair;
  }

  Operand vector(unsigned Depth) {
    Operand Result = makeOperand(Operand::Vector);
    Result.Elements = operands(Depth);
    expect("}");
    return Result;
  }

  Operand address(unsigned Depth) {
    Operand Result = makeOperand(Operand::Address);
    Result.Elements = operands(Depth);
    if (peek() == '+' || peek() == '-')
      Result.Value = integerOf(shift(Depth));
    expect("]");
    return Result;
  }

  Operand named() {
    const bool IsNegated = accept("!");
    Operand Result = makeOperand(Operand::Argument);
    if (const string_view Mark(&ArgumentMark, 1); accept(Mark)) {
      consumeNumber(Rest, Result.Value);
      consume(Rest, Mark);
    } else {
      Result = makeSymbol(identifier());
    }
    if (consume(Rest, "."))
      Result.Selector = word();
    Result.IsNegated = IsNegated;
    return Result;
  }

  uint64_t integerOf(const Operand &Constant) {
    if (Constant.Kind != Operand::Integer)
      fail("expected an integer");
    return Constant.Value;
  }

  // Constant expressions have the operators that give the same bits for signed
  // and unsigned numbers: << + - * ~.
  Operand shift(unsigned Depth) {
    Operand Left = sum(Depth);
    while (accept("<<")) {
      const uint64_t Count = integerOf(sum(Depth));
      if (Count >= 64)
        fail("the shift is too large");
      Left.Value = integerOf(Left) << (Count % 64);
    }
    return Left;
  }

  Operand sum(unsigned Depth) {
    Operand Left = product(Depth);
    // The operator is read as the sign of the next term.
    while (peek() == '+' || peek() == '-')
      Left.Value = integerOf(Left) + integerOf(product(Depth));
    return Left;
  }

  Operand product(unsigned Depth) {
    Operand Left = factor(Depth);
    while (accept("*"))
      Left.Value = integerOf(Left) * integerOf(factor(Depth));
    return Left;
  }

  Operand factor(unsigned Depth) {
    if (isTooDeep(Depth))
      return {};
    if (accept("+"))
      return factor(Depth + 1);
    if (accept("~"))
      return makeOperand(Operand::Integer, ~integerOf(factor(Depth + 1)));
    if (accept("-")) {
      Operand Result = factor(Depth + 1);
      if (Result.Kind == Operand::Integer)
        Result.Value = -Result.Value;
      else
        Result.Value ^= 1ULL << (Result.Kind == Operand::Single ? 31 : 63);
      return Result;
    }
    if (!accept("("))
      return literal();
    Operand Result = shift(Depth + 1);
    expect(")");
    return Result;
  }

  Operand literal() {
    Operand Result = makeOperand(Operand::Integer);
    if (!isDigit(peek()) || !number(Result) ||
        (!Rest.empty() && isWordCharacter(Rest.front())))
      fail("expected a number");
    return Result;
  }

  bool number(Operand &Result) {
    if (consume(Rest, "0f") || consume(Rest, "0F"))
      return exactFloat(Result, Operand::Single, 8);
    if (consume(Rest, "0d") || consume(Rest, "0D"))
      return exactFloat(Result, Operand::Double, 16);
    const size_t Digits = Rest.find_first_not_of("0123456789");
    if (Digits != string_view::npos &&
        string_view(".eE").find(Rest[Digits]) != string_view::npos)
      return decimalFloat(Result);
    int Base = Rest.front() == '0' ? 8 : 10;
    if (consume(Rest, "0x") || consume(Rest, "0X"))
      Base = 16;
    else if (consume(Rest, "0b") || consume(Rest, "0B"))
      Base = 2;
    const bool IsValid = consumeNumber(Rest, Result.Value, Base);
    consume(Rest, "U");
    return IsValid;
  }

  bool exactFloat(Operand &Result, Operand::OperandKind Kind, size_t Digits) {
    const size_t Before = Rest.size();
    Result.Kind = Kind;
    return consumeNumber(Rest, Result.Value, 16) &&
           Before - Rest.size() == Digits;
  }

  bool decimalFloat(Operand &Result) {
    double Value = 0;
    const bool IsValid = consumeNumber(Rest, Value);
    Result.Kind = Operand::Double;
    std::memcpy(&Result.Value, &Value, sizeof(Value));
    return IsValid;
  }

  string_view Rest;
  Statement Current;
  std::string Error;
  unsigned ScopeDepth = 0;
  uint64_t RangedRegisters = 0;
};
} // namespace

std::string Statement::spelling() const {
  std::string Text = Name;
  for (const std::string &Modifier : Modifiers)
    Text += "." + Modifier;
  return Text;
}

Snippet cudasan::ptx::parse(string_view Template, const Immediates &Constants) {
  const std::optional<std::string> Text = expandEscapes(Template, Constants);
  if (!Text)
    return {{}, "bad escape"};
  return Parser(*Text).run();
}
