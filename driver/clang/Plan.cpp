// Surrounds the user's arguments with cudasan's. In Clang the last option wins,
// so defaults go before them, and what the checks depend on goes after.

#include "driver/clang/Plan.h"

#include "driver/clang/Dialect.h"
#include "runtime/common/DeviceLink.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan::driver {

static void add(Words &Out, std::initializer_list<std::string> More) {
  Out.insert(Out.end(), More);
}

static bool anyContains(const Words &List, StringRef Text) {
  return any_of(List, [Text](StringRef Word) { return Word.contains(Text); });
}

static Words defaultArchitectures(const Request &R) {
  // A device link drops the PTX, and machine code runs only within its major
  // version, so the program needs code for each.
  if (R.Rdc && R.MakesHostCode)
    return {"sm_75", "sm_80,sm_90,sm_100,sm_120"};
  return {"sm_75"};
}

/// Clang takes CUDA 13 for 12.9, whose PTX version lacks sm_88, sm_110 and the
/// block frequencies that keep checks cheap.
static std::string ptxVersionFlag(const Toolkit &Cuda) {
  return "--cuda-feature=+ptx" + std::to_string(Cuda.release().Ptx);
}

static Words defaults(const Request &R, const Toolchain &T) {
  Words Out = {"-Wno-unknown-cuda-version"};
  if (R.HasCudaSource) {
    Words Architectures = R.Architectures;
    if (Architectures.empty()) {
      Architectures = defaultArchitectures(R);
      for (const std::string &Names : Architectures)
        Out.push_back("--offload-arch=" + Names);
    }
    // Comments in PTX quote the source's path, and ptxas takes only ASCII.
    add(Out, {"-Xarch_device", "-fno-verbose-asm"});
    Out.emplace_back("--cuda-include-ptx=all");
    Out.push_back(ptxVersionFlag(T.Cuda));
    if (T.Cuda.release().NeedsCcclOverlay)
      add(Out, {"-isystem", T.Install.IncludeDir + "/cudasan/cccl"});
    if (R.UsesNvccDialect)
      append_range(Out, nvccDialectFlags(R, T, Architectures));
  }
  // GCC 12's libbacktrace misreads Clang's DWARF 5.
  if (R.Sanitizes && R.HasSource)
    add(Out, {"-Xarch_host", "-fdebug-default-version=4"});
  // RUNPATH, not RPATH, so that LD_LIBRARY_PATH wins on another machine.
  if (R.Links)
    Out.emplace_back("-Wl,--enable-new-dtags");
  return Out;
}

static void addToolkit(Words &Out, const Request &R, const Toolchain &T) {
  const std::string &Root = T.Cuda.Root;
  Out.push_back("--cuda-path=" + Root);
  if (T.HasOtherPtxas)
    Out.push_back("-B" + T.Cuda.BinDir);
  if (R.HasSource && R.ToolkitIncludes)
    add(Out,
        {"-isystem", Root + "/include", "-isystem", Root + "/include/cccl"});
  // Clang searches the toolkit only after -idirafter.
  if (R.HasCudaSource)
    add(Out, {"-idirafter", Root + "/include", "-idirafter",
              T.Install.IncludeDir + "/cudasan/fallback"});
}

void addPluginOption(Words &Out, StringRef Name, StringRef Value) {
  add(Out, {"-Xclang", "-mllvm", "-Xclang",
            ("-cudasan-" + Name + "=" + Value).str()});
}

/// The -mllvm options among Arguments that reach the device's compile, but for
/// the plugin's own.
static Words deviceLlvmOptions(const Words &Arguments) {
  Words Options;
  bool IsOption = false, IsForHost = false;
  for (StringRef Word : Arguments) {
    if (Word == "-Xclang")
      continue;
    if ((Word.consume_front("-mllvm=") || IsOption) && !IsForHost &&
        !Word.ltrim('-').starts_with("cudasan-"))
      Options.push_back(Word.str());
    IsOption = Word == "-mllvm";
    IsForHost = Word == "-Xarch_host";
  }
  return Options;
}

/// The plugin compiles each kernel without checks, to learn its registers.
static void addPlainBuildOptions(Words &Out, const Request &R,
                                 const Toolchain &T) {
  addPluginOption(Out, "clang", T.Clang);
  for (const Words &Arguments : {defaults(R, T), R.ClangArguments})
    for (const std::string &Option : deviceLlvmOptions(Arguments))
      addPluginOption(Out, "llvm-arg", Option);
}

static void addPtxasOptions(Words &Out, const Request &R, const Toolkit &Cuda) {
  addPluginOption(Out, "ptxas", R.PtxasPath.value_or(Cuda.Ptxas));
  for (const std::string &Word : R.PtxasArguments)
    addPluginOption(Out, "ptxas-arg", Word);
  if (R.Rdc)
    addPluginOption(Out, "ptxas-arg", "-c");
}

/// Only the host runtime launches a kernel's direct-launch copy. Custom tools
/// and the thread checks cost far more than a direct launch saves.
static bool makesDirectCopies(const Request &R) {
  return R.DirectLaunch.value_or(R.MakesHostCode && !R.UsesCpuDevice) &&
         R.Tool.empty() && R.Races == CheckMode::Off && !R.ChecksSync;
}

void forEachCheckOption(
    const Request &R,
    function_ref<void(StringRef Name, StringRef Value)> Visit) {
  if (R.Bounds == CheckMode::Off)
    Visit("bounds", "false");
  for (const auto &[Name, IsOn] :
       {std::pair("recover", R.Bounds == CheckMode::Recovers),
        {"uninit", R.Uninit != CheckMode::Off},
        {"recover-uninit", R.Uninit == CheckMode::Recovers},
        {"race", R.Races != CheckMode::Off},
        {"recover-race", R.Races == CheckMode::Recovers},
        {"sync", R.ChecksSync},
        {"stream", R.Streams != CheckMode::Off},
        {"recover-stream", R.Streams == CheckMode::Recovers},
        {"rdc", R.Rdc},
        {"direct", makesDirectCopies(R)}})
    if (IsOn)
      Visit(Name, "true");
  for (const std::string &Path : R.Ignorelists)
    Visit("ignorelist", Path);
}

static void addCheckOptions(Words &Out, const Request &R) {
  Out.emplace_back("-D__CUDASAN__");
  if (R.Uninit != CheckMode::Off)
    Out.emplace_back("-D__CUDASAN_UNINIT__");
  forEachCheckOption(R, [&Out](StringRef Name, StringRef Value) {
    addPluginOption(Out, Name, Value);
  });
  // Stopping in the caller slows a kernel, so on a GPU it is only for builds
  // with debug information.
  if (R.DeviceHasLines || R.UsesCpuDevice)
    addPluginOption(Out, "stop-in-callers", "true");
  for (const std::string &Path : R.Ignorelists)
    add(Out, {"-Xclang", "-fdepfile-entry=" + Path});
}

/// Gives the plugin the command that compiles the custom tool. The plugin runs
/// it, adding the side (host or device) and the architecture.
static void addToolOptions(Words &Out, const Request &R, const Toolchain &T) {
  const std::string Headers = T.Install.IncludeDir + "/cudasan";
  Words Command = {T.Clang, "--driver-mode=g++",         "-x",
                   "cuda",  Headers + "/tool/entries.h", "-include",
                   R.Tool};
  add(Command, {"-std=gnu++17", "-O2", "-fPIC", "-c", "-emit-llvm",
                "-fno-c++-static-destructors", "-Wno-unknown-cuda-version",
                "-Qunused-arguments", ptxVersionFlag(T.Cuda),
                "-fplugin=" + T.Install.Frontend, "-fplugin-arg-cudasan-tool",
                "-isystem", T.Install.IncludeDir});
  addToolkit(Command, R, T);
  for (const std::string &Word : Command)
    addPluginOption(Out, "tool-command", Word);
  addPluginOption(Out, "tool", R.Tool);
  add(Out, {"-Xclang", "-fdepfile-entry=" + R.Tool});
}

static void addPlugin(Words &Out, const Request &R, const Toolchain &T) {
  Out.push_back("-fpass-plugin=" + T.Install.Plugin);
  addPluginOption(Out, "cuda-major",
                  std::to_string(T.Cuda.Version.majorVersion()));
  if (R.Sanitizes) {
    Out.push_back("-fplugin=" + T.Install.Frontend);
    addPluginOption(Out, "runtime", T.Install.Runtime);
    addCheckOptions(Out, R);
  } else {
    addPluginOption(Out, "sanitize", "false");
  }
  if (R.HasCudaSource && !R.Tool.empty())
    addToolOptions(Out, R, T);
  if (R.UsesCpuDevice)
    addPluginOption(Out, "cpu", "true");
  else
    addPtxasOptions(Out, R, T.Cuda);
  if (R.Sanitizes && !R.UsesCpuDevice)
    addPlainBuildOptions(Out, R, T);

  addPluginOption(Out, "system-dir", T.Cuda.Root);
  // The user's own -isystem may reach the same headers by their real path.
  if (T.Cuda.RealRoot != T.Cuda.Root)
    addPluginOption(Out, "system-dir", T.Cuda.RealRoot);
  addPluginOption(Out, "system-dir", R.ResourceDir.value_or(T.ResourceDir));
  addPluginOption(Out, "system-dir", "/usr/include");
  addPluginOption(Out, "system-dir", T.Install.IncludeDir);
}

static void addDeviceCodeGeneration(Words &Out, const Request &R) {
  add(Out, {"-Xarch_device", "-fno-discard-value-names"});
  // Accesses merged from two branches lose their source lines.
  add(Out, {"-Xarch_device", "-mllvm=-sink-common-insts=false"});
  add(Out, {"-Xarch_device", "-mllvm=-hoist-common-insts=false"});
  // Code generation would sink arithmetic past the checks' branches, and keep
  // all its operands in registers until then.
  add(Out, {"-Xarch_device", "-mllvm=-disable-machine-sink"});
  // LICM would have every thread load a variable that only one thread updates.
  if (R.Races != CheckMode::Off)
    add(Out, {"-Xarch_device", "-mllvm=-disable-licm-promotion"});

  // This cc1 flag makes Clang emit lifetime markers even at -O0. -Xarch_device
  // refuses -Xclang, so -Wp carries the flag, which works unless preprocessing
  // is a separate process.
  std::string Markers = "-fsanitize-address-use-after-scope";
  if (R.PreprocessesSeparately)
    add(Out, {"-Xclang", Markers});
  else
    add(Out, {"-Xarch_device", "-Wp," + Markers});
}

static void addGpuCodeGeneration(Words &Out, const Request &R,
                                 const Toolchain &T) {
  // Line tables would turn on ptxas -g at -O0, which costs registers.
  if (!R.DeviceHasLines) {
    add(Out, {"-Xarch_device", "-gline-directives-only"});
    // A cubin with source lines also holds its PTX as text, which is most of
    // its size.
    addPluginOption(Out, "drop-lines", "true");
    if (!R.Rdc)
      add(Out, {"-Xcuda-ptxas", "--suppress-debug-info"});
  }

  // While a thread waits in the device runtime, its warp's other lanes run
  // ahead. ptxas allows for that at a call by the standard ABI, but not when it
  // clones the callee into the kernel. Relocatable code always uses the ABI.
  // The fatbinary passes the option on to the NVIDIA driver's PTX compiler.
  if (!R.Rdc && !anyContains(R.PtxasArguments, "cloning=yes")) {
    add(Out, {"-Xcuda-ptxas", "-cloning=no", "-Xcuda-fatbinary",
              "--cmdline=-cloning=no"});
    addPluginOption(Out, "shared-callees", "true");
    // Only the pass can tell a module with wgmma, which takes clones after all.
    if (anyContains(R.Architectures, "90a"))
      add(Out, {"--ptxas-path=" + T.Install.Ptxas, "-Xcuda-ptxas",
                ForwardToPtxas + R.PtxasPath.value_or(T.Cuda.Ptxas)});
  }

  // The cold blocks repeat themselves.
  add(Out, {"-Xcuda-fatbinary", "--compress-all"});

  // A kernel held to 64 registers cannot be linked with a function that the
  // checks grew past that.
  if (R.Rdc && !anyContains(R.PtxasArguments, "maxrregcount")) {
    add(Out, {"-Xcuda-ptxas", "-maxrregcount=64"});
    // Clang forwards it to the device link, which runs no ptxas.
    if (R.Links && R.NewOffloadDriver)
      Out.emplace_back("-Wl,--device-compiler=-Qunused-arguments");
  }
}

static void addCpuCodeGeneration(Words &Out, const Request &R) {
  Out.push_back("--offload-arch=" + R.Architectures.front());
  // Each object registers its own device code, and the host's linker joins it.
  Out.emplace_back("--no-offload-new-driver");
  // Otherwise optimized device code gets only the directives that ptxas takes.
  Out.emplace_back("--cuda-noopt-device-debug");
  // The CPU device names source lines in its own messages, with checks or
  // without.
  if (!R.DeviceHasLineTable)
    add(Out, {"-Xarch_device", "-gline-tables-only"});
}

static void addInstrumentation(Words &Out, const Request &R,
                               const Toolchain &T) {
  // The second flag gives inlined functions their full names.
  if (!R.HostHasLines)
    add(Out, {"-Xarch_host", "-gline-tables-only", "-Xarch_host",
              "-fdebug-info-for-profiling"});
  if (R.HasCudaSource)
    addDeviceCodeGeneration(Out, R);
  if (R.HasCudaSource && !R.UsesCpuDevice)
    addGpuCodeGeneration(Out, R, T);
}

/// -Xlinker keeps a path whole if it has a comma, and out of the reach of -x.
static void addLinkerWords(Words &Out,
                           std::initializer_list<std::string> More) {
  for (const std::string &Word : More)
    add(Out, {"-Xlinker", Word});
}

static void addStartUp(Words &Out, const InstallLayout &Install) {
  Out.emplace_back(StartUpFlag);
  addLinkerWords(Out, {Install.StartArchive, "-rpath", Install.LibDir});
}

static void addCpuLink(Words &Out, const Request &R,
                       const InstallLayout &Install) {
  if (R.Sanitizes)
    addStartUp(Out, Install);
  else
    addLinkerWords(Out, {"-rpath", Install.LibDir});
  add(Out, {"-L" + Install.LibDir, "-lcudasan_cpu", "-ldl"});
}

static void addGpuLink(Words &Out, const Request &R, const Toolchain &T) {
  // Objects built with -fgpu-rdc need a device link, and nothing on the command
  // line tells which those are.
  // With no source there, Clang would also take its default nvlink.
  if (R.NewOffloadDriver)
    add(Out, {"--offload-link",
              std::string("-Wl,--defsym=") + DeviceLinkSymbol + "=0",
              "-Xoffload-linker", "--cuda-path=" + T.Cuda.Root});
  // Clang does not pass the host link's archives on to the device link.
  if (R.NewOffloadDriver && R.LinksDeviceRuntime)
    add(Out, {"-Xoffload-linker", "-L" + T.Cuda.LibDir, "-Xoffload-linker",
              "-lcudadevrt"});
  add(Out, {"-L" + T.Cuda.LibDir, "-L" + T.Cuda.LibDir + "/stubs"});
  if (R.Sanitizes)
    addStartUp(Out, T.Install);
  addLinkerWords(Out, {"-rpath", T.Cuda.LibDir});

  // The Python wheels have the shared runtime only under its versioned name.
  if (R.LinksStaticCudart)
    add(Out, {"-lrt", "-lpthread"});
  else
    Out.push_back("-l:libcudart.so." +
                  std::to_string(T.Cuda.Version.majorVersion()));
  Out.emplace_back("-ldl");
}

static Words overrides(const Request &R, const Toolchain &T) {
  Words Out;
  addToolkit(Out, R, T);
  if (R.HasSource)
    add(Out, {"-isystem", T.Install.IncludeDir});
  if (R.needsPlugin())
    addPlugin(Out, R, T);
  if (R.Sanitizes && R.HasSource)
    addInstrumentation(Out, R, T);
  if (R.UsesCpuDevice && R.HasCudaSource)
    addCpuCodeGeneration(Out, R);
  if (R.Links && R.UsesCpuDevice)
    addCpuLink(Out, R, T.Install);
  else if (R.Links)
    addGpuLink(Out, R, T);
  return Out;
}

/// Not every mode uses every added flag, and -Werror must not fail on that.
static void addWithoutWarnings(Words &Out, const Words &Added) {
  Out.emplace_back("--start-no-unused-arguments");
  append_range(Out, Added);
  Out.emplace_back("--end-no-unused-arguments");
}

Words planCommand(const Request &R, const Toolchain &T) {
  Words Command = {T.Clang};
  // Under a name such as clang-22, Clang would not link the C++ library.
  if (!R.IsInternal && !sys::path::filename(T.Clang).contains("++"))
    Command.emplace_back("--driver-mode=g++");
  if (!R.BuildsCuda) {
    append_range(Command, R.ClangArguments);
    return Command;
  }
  addWithoutWarnings(Command, defaults(R, T));
  append_range(Command, R.ClangArguments);
  addWithoutWarnings(Command, overrides(R, T));
  return Command;
}

} // namespace cudasan::driver
