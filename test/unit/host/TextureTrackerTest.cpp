// When kernels are told that a texture is dead, and what its report says.

#include "runtime/host/core/Sanitizer.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "test/unit/host/FakeBackend.h"

#include "gtest/gtest.h"

namespace cudasan::test {

namespace {
struct TextureLives : testing::Test {
  static constexpr uint64_t Key = abi::textureKey(5, abi::TextureKind::Texture);
  static constexpr uint64_t Texels = uint64_t(1) << 40;

  TextureLives() {
    Gpu.Serial = 1;
    CurrentGpu = &Gpu;
    Info.UsesTextures = true;
    S.Textures.create(Key, Texels + 512, "create");
  }

  Device &device() { return *S.Registry.currentDevice(); }

  // Launches a kernel, and returns whether it would find the texture dead.
  bool launchSeesDeath() {
    const LaunchRequest Request = {{}, {}, nullptr};
    const StreamInfo Stream = {cudaStreamLegacy, 0, &Gpu, 1};
    const LaunchEvent L = {Request, &device(), &Info, nullptr, &Stream};
    S.Textures.beforeLaunch(L);
    EXPECT_FALSE(Gpu.Memory.HasUnfinishedWrites);
    S.Textures.afterLaunch(L, cudaSuccess);
    return reinterpret_cast<abi::Scratch *>(device().scratch())
               ->Textures.Keys[abi::DeadTextures::slotOf(Key)] == Key;
  }

  std::string report() {
    const auto Record = std::make_unique<abi::FaultRecord>();
    Record->Kind = abi::Fault::DeadTexture;
    Record->Address = Key;
    Record->HasAddress = true;
    Report R = diagnoseFault(*Record, {}, {});
    S.Textures.onFault(device(), *Record, R);
    return formatReport(R, "", "");
  }

  FakeGpu Gpu;
  Sanitizer S{std::make_unique<FakeBackend>()};
  KernelInfo Info;
};
} // namespace

TEST_F(TextureLives, ADeathWaitsForTheKernelsBeforeIt) {
  EXPECT_FALSE(launchSeesDeath());
  S.Textures.destroy(Key, "destroy");
  EXPECT_FALSE(launchSeesDeath());
  Gpu.runStreams();
  EXPECT_TRUE(launchSeesDeath());
  EXPECT_NE(report().find("READ through the texture object 0x5"),
            std::string::npos);
  EXPECT_NE(report().find("destroyed by destroy"), std::string::npos);
}

TEST_F(TextureLives, AHandleThatIsUsedAgainIsAlive) {
  for (const bool IsPublished : {false, true}) {
    Gpu.runStreams();
    S.Textures.destroy(Key, "destroy");
    EXPECT_TRUE(!IsPublished || launchSeesDeath());
    S.Textures.create(Key, 1, "create");
    S.Textures.destroyArray(Texels + 512, "the first object's");
    EXPECT_FALSE(launchSeesDeath());
  }
}

TEST_F(TextureLives, ASurfaceWithTheSameHandleIsAnotherObject) {
  const uint64_t Surface = abi::textureKey(5, abi::TextureKind::Surface);
  S.Textures.create(Surface, 1, "create");
  S.Textures.destroy(Surface, "destroy");
  EXPECT_FALSE(launchSeesDeath());
}

TEST_F(TextureLives, ATextureDiesWithItsMemory) {
  Allocation A = {Texels, 512, 1024, MemoryKind::Device, 1, {}, {}};
  S.Textures.onFree(A, {"cudaFree", captureStack()});
  EXPECT_FALSE(launchSeesDeath());
  Gpu.runStreams();
  ++A.Size;
  S.Textures.onFree(A, {"cudaFree", captureStack()});
  EXPECT_TRUE(launchSeesDeath());
  EXPECT_NE(report().find("its memory was freed by cudaFree"),
            std::string::npos);
}

} // namespace cudasan::test
