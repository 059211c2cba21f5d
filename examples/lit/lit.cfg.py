"""A lit suite that uses cudasan. Run it with `lit .`, and add -Ddevice=cpu with no GPU."""

import subprocess
import sys
from typing import Any

import lit.formats  # type: ignore[import]

sys.path.append(subprocess.check_output(["cudasan", "lit-dir"], text=True).strip())
import cudasan_lit  # type: ignore[import]  # noqa: E402

# lit defines these two.
config: Any
lit_config: Any

config.name = "kernels"
config.suffixes = [".cu"]
config.test_format = lit.formats.ShTest()
cudasan_lit.configure(config, device=lit_config.params.get("device", "gpu"))
