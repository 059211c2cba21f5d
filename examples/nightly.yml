# A sanitized nightly for a CMake project. Copy it to .github/workflows/.
# The runner needs a GPU, the CUDA toolkit, and cudasan on its PATH.

name: cudasan nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  sanitize:
    runs-on: [self-hosted, linux, gpu]
    env:
      # With no GPU, add -fcudasan-device=cpu.
      CUDASAN_FLAGS: -fsanitize-recover=cuda-address
    steps:
      - uses: actions/checkout@v4

      - name: Build
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_COMPILER=cudasan-nvcc
          cmake --build build --parallel "$(nproc)"

      # To accept today's findings, commit the saved run as cudasan-baseline/.
      - name: Test
        run: |
          baseline=
          if [ -d cudasan-baseline ]; then baseline=--baseline=cudasan-baseline; fi
          cudasan run $baseline --save results/run \
            --sarif results/cudasan.sarif --junit results/cudasan.xml --html results/cudasan.html \
            -- ctest --test-dir build -j2

      - name: Keep the page and the saved run
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: cudasan
          path: results

      - name: Show the findings in code scanning
        if: always() && hashFiles('results/cudasan.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: results/cudasan.sarif
          category: cudasan
