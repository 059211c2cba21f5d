// Bounds linear expressions over integer variables, given linear facts.
//
// It eliminates variables from the newest to the oldest. A bound always holds,
// but may not be the tightest.

#ifndef CUDASAN_HOST_DIRECT_LINEARSYSTEM_H
#define CUDASAN_HOST_DIRECT_LINEARSYSTEM_H

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace cudasan::direct {

// The upper bound of a form that has none. All other numbers stay far below it.
constexpr int64_t Unbounded = INT64_MAX;

int64_t divideDown(int64_t Dividend, int64_t PositiveDivisor);

struct Form {
  struct Term {
    uint32_t Variable;
    int64_t Factor;

    bool operator==(const Term &Other) const {
      return Variable == Other.Variable && Factor == Other.Factor;
    }
  };

  Form(int64_t Constant = 0);
  // A form that may have any value. Whatever is made from it is unknown too,
  // and so is a form whose numbers have grown too large.
  static Form unknown() { return Unbounded; }

  bool isKnown() const { return Constant != Unbounded; }
  bool isConstant() const { return isKnown() && Terms.empty(); }
  // The greatest common divisor of the factors, or 0.
  int64_t stride() const;
  // Rounds the constant down. Divisor divides the stride.
  Form dividedBy(int64_t Divisor) const;

  bool operator==(const Form &Other) const {
    return Constant == Other.Constant && Terms == Other.Terms;
  }

  int64_t Constant;
  // In the order of their variables.
  std::vector<Term> Terms;
};

Form combine(const Form &X, int64_t XFactor, const Form &Y, int64_t YFactor);
inline Form operator+(const Form &X, const Form &Y) {
  return combine(X, 1, Y, 1);
}
inline Form operator-(const Form &X, const Form &Y) {
  return combine(X, 1, Y, -1);
}
inline Form operator*(const Form &X, int64_t Factor) {
  return combine(X, Factor, 0, 0);
}

class LinearSystem {
public:
  struct Mark {
    size_t Variables, Changes;
  };

  // After MostWork units of work, every further question is answered with
  // Unbounded.
  explicit LinearSystem(uint64_t MostWork) : MostWork(MostWork) {}

  Form addVariable(int64_t Lowest, int64_t Highest);
  // Adds the fact that F is not negative. Returns false if that cannot be.
  bool assume(const Form &F);
  // Like assume, for facts that only describe the newest variable.
  void define(std::initializer_list<Form> Facts);

  int64_t highest(const Form &F);
  int64_t lowest(const Form &F) { return -highest(F * -1); }
  bool isAtMost(const Form &F, int64_t Limit);
  bool isAtLeast(const Form &F, int64_t Limit) {
    return isAtMost(F * -1, -Limit);
  }

  Mark mark() const { return {Variables.size(), Changes.size()}; }
  // Drops the variables and facts that came after the mark.
  void restore(Mark M);

  // Counts a unit of work, and returns false if there has been too much.
  bool spend() { return ++Work <= MostWork; }
  uint64_t work() const { return Work; }

private:
  struct Variable {
    int64_t Lowest, Highest;
    // The facts in which this is the newest of several variables.
    std::vector<Form> Facts;
  };
  struct Change {
    uint32_t Variable;
    int64_t Lowest, Highest;
    size_t FactCount;
  };

  Form replaceNewestByLimit(const Form &F) const;
  int64_t highestOfPrimitive(const Form &F);
  void record(const Form &Fact);

  std::vector<Variable> Variables;
  std::vector<Change> Changes;
  const uint64_t MostWork;
  uint64_t Work = 0;
};

} // namespace cudasan::direct

#endif // CUDASAN_HOST_DIRECT_LINEARSYSTEM_H
