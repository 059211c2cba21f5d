// What a failure of one of the runtime's own calls to the driver leads to.

#include "runtime/host/backend/GpuDriver.h"

#include "gtest/gtest.h"

namespace cudasan::test {

namespace {
struct DriverResults : testing::Test {
  DriverResults() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    D.cuStreamQuery = [](CUstream) { return StateOfContext; };
    D.cuGetErrorName = [](CUresult, const char **Name) {
      *Name = "THE_ERROR";
      return CUDA_SUCCESS;
    };
  }

  static inline CUresult StateOfContext = CUDA_SUCCESS;
  Driver D;
  CUstream Own = nullptr;
  const ResultCheck Check{D, Own};
};
using DriverResultsDeathTest = DriverResults;
} // namespace

TEST_F(DriverResultsDeathTest, AFailureInALiveContextIsFatal) {
  StateOfContext = CUDA_ERROR_NOT_READY;
  EXPECT_TRUE(Check(CUDA_SUCCESS, "write"));
  EXPECT_FALSE(Check(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "write"));
  EXPECT_EXIT(Check(CUDA_ERROR_INVALID_VALUE, "write"),
              testing::ExitedWithCode(1), "CUDA refused to write: THE_ERROR");
}

TEST_F(DriverResults, AContextThatHasFaultedIsLeftToItsReport) {
  StateOfContext = CUDA_ERROR_ILLEGAL_ADDRESS;
  EXPECT_FALSE(Check(CUDA_ERROR_ILLEGAL_ADDRESS, "write"));
}

} // namespace cudasan::test
