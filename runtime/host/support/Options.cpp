#include "runtime/host/support/Options.h"

#include "runtime/host/support/Text.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <numeric>
#include <vector>

using namespace cudasan;

// What a value should have been, if it was not.
using Expectation = std::optional<std::string>;

constexpr std::string_view Blanks = " \t";
constexpr std::string_view Separators = ":, \t\r\n";

static std::string lowerCase(std::string_view Text) {
  std::string Lower(Text);
  for (char &C : Lower)
    C = char(std::tolower(static_cast<unsigned char>(C)));
  return Lower;
}

static Expectation parseValue(std::string_view Text, bool &Value) {
  const std::string Word = lowerCase(Text);
  Value = Word == "1" || Word == "true" || Word == "yes";
  if (Value || Word == "0" || Word == "false" || Word == "no")
    return std::nullopt;
  return "0 or 1";
}

static Expectation parseValue(std::string_view Text, unsigned &Value,
                              unsigned Min = 0, unsigned Max = UINT_MAX) {
  const auto [Stop, Error] = std::from_chars(Text.begin(), Text.end(), Value);
  if (Error == std::errc() && Stop == Text.end() && Min <= Value &&
      Value <= Max)
    return std::nullopt;
  return "a whole number from " + std::to_string(Min) + " to " +
         std::to_string(Max);
}

template <unsigned Min, unsigned Max>
static Expectation parseValue(std::string_view Text,
                              Bounded<Min, Max> &Number) {
  return parseValue(Text, Number.Value, Min, Max);
}

static Expectation parseValue(std::string_view Text, std::string &Value) {
  const std::string Word = lowerCase(Text);
  Value = Word == "stdout" || Word == "stderr" ? Word : Text;
  return Text.empty() ? Expectation("a path or a pattern") : std::nullopt;
}

constexpr std::string_view ColoringNames[] = {"auto", "always", "never"};

static Expectation parseValue(std::string_view Text, Coloring &Value) {
  const auto *Found = std::find(std::begin(ColoringNames),
                                std::end(ColoringNames), lowerCase(Text));
  if (Found == std::end(ColoringNames))
    return "auto, always or never";
  Value = Coloring(Found - ColoringNames);
  return std::nullopt;
}

static std::string_view take(std::string_view &Text, size_t Length) {
  const std::string_view Front = Text.substr(0, Length);
  Text.remove_prefix(Front.size());
  return Front;
}

static Expectation parseValue(std::string_view Text, Coordinates &Value) {
  Value.reset();
  if (lowerCase(Text) == "all")
    return std::nullopt;
  constexpr std::string_view Punctuation = "(), \t";
  size_t Count = 0;
  for (uint32_t &Index : Value.emplace()) {
    take(Text, Text.find_first_not_of(Punctuation));
    const auto [Stop, Error] = std::from_chars(Text.begin(), Text.end(), Index);
    if (Error != std::errc() || Index > INT_MAX)
      break;
    take(Text, Stop - Text.begin());
    ++Count;
  }
  if (Count && Text.find_first_not_of(Punctuation) == std::string_view::npos)
    return std::nullopt;
  return "all, or up to three whole numbers such as (3,1,0)";
}

static size_t editDistance(std::string_view From, std::string_view To) {
  std::vector<size_t> Row(To.size() + 1);
  std::iota(Row.begin(), Row.end(), 0);
  for (const char C : From) {
    size_t Diagonal = Row[0]++;
    for (size_t I = 1; I < Row.size(); ++I) {
      const size_t Replace = Diagonal + (C != To[I - 1]);
      Diagonal = Row[I];
      Row[I] = std::min({Replace, Row[I] + 1, Row[I - 1] + 1});
    }
  }
  return Row.back();
}

static std::string nearestName(std::string_view Unknown) {
  const std::initializer_list<std::string_view> Names = {
#define OPTION(Type, Field, Name, Default, Help) Name,
#include "runtime/host/support/Options.def"
  };
  return std::string(
      std::min(Names, [Unknown](std::string_view A, std::string_view B) {
        return editDistance(Unknown, A) < editDistance(Unknown, B);
      }));
}

static std::optional<std::string> assign(Options &O, std::string_view Given,
                                         std::optional<std::string_view> Text) {
  const std::string Key = lowerCase(Given);
  const auto Set = [&](auto &Field) -> std::optional<std::string> {
    if (!Text)
      return "option '" + Key + "' in CUDASAN_OPTIONS needs '=' and a value";
    if (const Expectation Expected = parseValue(*Text, Field))
      return "option '" + Key + "' in CUDASAN_OPTIONS must be " + *Expected +
             ", not '" + std::string(*Text) + "'";
    return std::nullopt;
  };
#define OPTION(Type, Field, Name, Default, Help)                               \
  if (Key == (Name))                                                           \
    return Set(O.Field);
#include "runtime/host/support/Options.def"
  if (!Text)
    return "'" + std::string(Given) +
           "' in CUDASAN_OPTIONS is not name=value; quote a value that holds "
           "spaces, commas or colons";
  return "unknown option '" + std::string(Given) +
         "' in CUDASAN_OPTIONS; did you mean '" + nearestName(Key) + "'?";
}

// A comma between numbers is part of the value, as no name starts with a digit.
static size_t lengthOfValue(std::string_view Text) {
  const std::string_view Numbers =
      Text.substr(0, Text.find_first_not_of("0123456789(), "));
  const size_t Last = Numbers.find_last_of("0123456789");
  return Text.find_first_of(Separators,
                            Last == std::string_view::npos ? 0 : Last);
}

std::optional<std::string> Options::parse(std::string_view Text) {
  while (true) {
    take(Text, Text.find_first_not_of(Separators));
    if (Text.empty())
      return std::nullopt;
    const std::string_view Name =
        take(Text, std::min(Text.find('='), Text.find_first_of(Separators)));
    take(Text, Text.find_first_not_of(Blanks));
    if (take(Text, 1) != "=")
      return assign(*this, Name, std::nullopt);
    take(Text, Text.find_first_not_of(Blanks));

    std::string_view Value;
    if (Text.find_first_of("\"'") == 0) {
      const std::string_view Quote = take(Text, 1);
      Value = take(Text, Text.find(Quote));
      if (take(Text, 1).empty())
        return "the value of '" + std::string(Name) +
               "' in CUDASAN_OPTIONS has no closing quote";
    } else {
      Value = take(Text, lengthOfValue(Text));
    }
    if (std::optional<std::string> Problem = assign(*this, Name, Value))
      return Problem;
  }
}

static std::string show(const std::string &Value) { return Value; }
static std::string show(unsigned Value) { return std::to_string(Value); }
static std::string show(Coloring Value) {
  return std::string(ColoringNames[size_t(Value)]);
}

static std::string show(const Coordinates &Value) {
  return Value ? triple(*Value) : "all";
}

std::string Options::describe() const {
  std::string Text = "Options for CudaSanitizer, set in CUDASAN_OPTIONS:\n";
#define OPTION(Type, Field, Name, Default, Help)                               \
  Text += "  " Name "=" + show(Field) + "\n      " Help "\n";
#include "runtime/host/support/Options.def"
  return Text;
}
