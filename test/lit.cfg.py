"""The lit configuration that all suites share. docs/testing.md describes it."""

import os
import site
from pathlib import Path

import lit.formats

config.name = "cudasan"
config.suffixes = [".cu", ".ll", ".test"]
config.excludes = ["Inputs", "support", "unit"]
config.test_format = lit.formats.ShTest(execute_external=False)
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params.get("output", f"{config.build_root}/test")

site.addsitedir(f"{config.test_source_root}/support")
import gpu  # noqa: E402

config.available_features.update(gpu.features())

config.environment["PATH"] = os.pathsep.join(
    [config.llvm_tools, config.llvm_utilities, config.environment["PATH"]])
config.environment["CUDASAN_CACHE_DIR"] = f"{config.test_exec_root}/cache"
if "CUDA_VISIBLE_DEVICES" in os.environ:
    config.environment["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]

# The wrappers choose a toolkit as they run, so one build can be tested with any.
if toolkit := lit_config.params.get("toolkit"):
    config.environment["CUDA_PATH"] = toolkit = os.path.abspath(toolkit)
    config.cuda_programs, in_conda = f"{toolkit}/bin", f"{toolkit}/targets/x86_64-linux"
    config.cuda_path = in_conda if os.path.exists(f"{in_conda}/nvvm") else toolkit

# A bundle runs where there is no toolkit, so its build leaves word of what the toolkit had.
recorded = Path(config.test_exec_root, "toolkit-features")
if lit_config.params.get("phase") != "run":
    headers = {"nvtx-memory": ["nvtx3/nvToolsExtMemCudaRt.h"],
               "math-libraries": ["cublasLt.h", "curand.h"]}
    include = Path(config.cuda_path, "include")
    has = [feature for feature, names in headers.items()
           if all((include / name).exists() for name in names)]
    if "cudaMemDiscardBatchAsync" in (include / "cuda_runtime_api.h").read_text():
        has.append("batched-hints")
    recorded.parent.mkdir(parents=True, exist_ok=True)
    recorded.write_text(" ".join(has))
config.available_features.update(recorded.read_text().split())

config.cuda_libraries = f"{config.cuda_path}/lib64"
if not os.path.exists(config.cuda_libraries):
    config.cuda_libraries = f"{config.cuda_path}/lib"

# Each entry may use the ones below it.
config.substitutions += [
    ("%device-ir", "%sanitize --cuda-device-only --offload-arch=sm_90 -S -emit-llvm -o -"),
    ("%sanitize", "%cudasan-clang -fsanitize=cuda-address"),
    ("%cudasan-clang", "%build/bin/cudasan-clang++"),
    ("%cudasan-nvcc", "%build/bin/cudasan-nvcc"),
    ("%cudasan-ptxas", "%build/bin/cudasan-ptxas"),
    ("%cudasan-tool", "%build/bin/cudasan"),
    ("%plugin", f"%build/lib/{config.plugin_name}.so"),
    ("%build", config.build_root),
    ("%source", os.path.dirname(config.test_source_root)),
    ("%clang", config.clang),
    ("%host-cxx", config.host_cxx),
    ("%nvcc", "%cuda-programs/nvcc"),
    ("%cuda-programs", config.cuda_programs),
    ("%cuda-libraries", config.cuda_libraries),
    ("%cuda-path", config.cuda_path),
]
