// The rows of cuRAND.

#include "runtime/host/calls/Call.h"

using namespace cudasan;
using namespace cudasan::calls;

template <uint64_t ElementSize> static void generate(Call &C) {
  const std::string_view Count = C.Row.Parameters[2];
  C.addArray("outputPtr", abi::AccessType::Write, ElementSize, C.word(Count),
             {Count, int64_t(C.word(Count))});
}

Library calls::curand() {
  const char *ByNum = "generator outputPtr num";
  const char *ByN = "generator outputPtr n";
  return {/*InvalidValue=*/104,
          {},
          {{"curandGenerate", ByNum, generate<4>},
           {"curandGenerateLongLong", ByNum, generate<8>},
           {"curandGenerateUniform", ByNum, generate<4>},
           {"curandGenerateUniformDouble", ByNum, generate<8>},
           {"curandGenerateNormal", ByN, generate<4>},
           {"curandGenerateNormalDouble", ByN, generate<8>},
           {"curandGenerateLogNormal", ByN, generate<4>},
           {"curandGenerateLogNormalDouble", ByN, generate<8>},
           {"curandGeneratePoisson", ByN, generate<4>}}};
}
