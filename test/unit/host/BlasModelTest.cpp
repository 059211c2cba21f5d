// Compares the operands of each cuBLAS row with the elements that the function's
// definition touches, one by one, for seeded random arguments.

#include "test/unit/host/BlasModel.h"
#include "runtime/host/calls/Call.h"

#include <gtest/gtest.h>
#include <random>

using namespace cudasan;
using namespace cudasan::calls;
using test::BlasModel;

namespace {

using Elements = BlasModel::Elements;

struct RandomArguments {
  RandomArguments(const Function &Row, std::mt19937 &Random) {
    const auto Pick = [&](int Least, int Most) {
      return std::uniform_int_distribution(Least, Most)(Random);
    };
    for (const std::string_view Each : Row.Parameters) {
      const std::string Name(Each);
      const auto Starts = [&](const char *Head) {
        return !Name.rfind(Head, 0);
      };
      int64_t &Value = Given[Name];
      if (Name == "m" || Name == "n" || Name == "batchCount")
        Value = Pick(0, 9) ? Pick(1, 4) : 0;
      else if (Name == "k" || Name == "kl" || Name == "ku")
        Value = Pick(0, 3);
      else if (Starts("trans"))
        Value = Pick(0, 2);
      else if (Starts("ld"))
        Value = Pick(7, 9);
      else if (Starts("inc"))
        Value = Pick(1, 3) * (Pick(0, 2) ? 1 : -1);
      else if (Starts("stride"))
        Value = Pick(0, 2) * 40;
      else if (Name == "alpha" || Name == "beta")
        Value = int64_t(addressOf(Nonzero));
      else
        Value = Pick(0, 1);
      // A narrow argument may leave anything in the rest of its word.
      const bool IsNarrow =
          !Row.IsWide && !Starts("stride") && Name != "alpha" && Name != "beta";
      Words.push_back(IsNarrow ? uint32_t(Value) + (uint64_t(Random()) << 32)
                               : Value);
    }
  }

  BlasModel::Arguments Given;
  std::vector<uint64_t> Words;
  static constexpr uint16_t Nonzero[8] = {1, 1, 1, 1, 1, 1, 1, 1};
};

Elements listElements(const Operand &Of) {
  const Span Bytes = Of.span();
  Elements All;
  for (uint64_t Layer = 0; Layer < Bytes.Layers; ++Layer)
    for (uint64_t Row = 0; Row < Bytes.Rows; ++Row)
      for (uint64_t At = 0; At < Bytes.Width; At += Of.ElementSize)
        All.insert((Layer * Bytes.LayerPitch + Row * Bytes.RowPitch + At) /
                   Of.ElementSize);
  return All;
}

int giveHostMode(void *, int *Mode) { return *Mode = 0; }

TEST(BlasModel, AgreesWithEachRow) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 Random(1);
  const LoadedLibrary Loaded = {
      {{"cublasGetPointerMode_v2", reinterpret_cast<void *>(giveHostMode)}}};
  size_t DenseOperands = 0;
  for (const Function &Row : cublas().Functions)
    for (int Round = 0; Round < 30; ++Round) {
      SCOPED_TRACE(Row.Symbol + ", round " + std::to_string(Round));
      const RandomArguments Arguments(Row, Random);
      const BlasModel Model(Row, Arguments.Given);
      Call C(Row, Loaded, Arguments.Words.data());
      Row.Describe(C);
      ASSERT_EQ(size_t(C.end() - C.begin()), Model.Touched.size());
      for (const Operand &Each : C) {
        const Elements &Expected = Model.Touched.at(std::string(Each.Name));
        ASSERT_EQ(Each.elements(), *Expected.rbegin() + 1) << Each.Name;
        DenseOperands += Each.IsDense;
        ASSERT_TRUE(!Each.IsDense || listElements(Each) == Expected)
            << Each.Name;
      }
    }
  EXPECT_GT(DenseOperands, 1000U);
}

} // namespace
