// The kernels that libcudasan.so launches on a GPU.

#include "runtime/common/MarkTask.h"
#include "runtime/common/RegionViews.h"

extern "C" [[clang::nvptx_kernel]] void
cudasan_run_task(const cudasan::abi::MarkTask Task) {
  const uint64_t BlockSize = __nvvm_read_ptx_sreg_ntid_x();
  cudasan::device::runTask(Task,
                           __nvvm_read_ptx_sreg_ctaid_x() * BlockSize +
                               __nvvm_read_ptx_sreg_tid_x(),
                           __nvvm_read_ptx_sreg_nctaid_x() * BlockSize);
}

extern "C" [[clang::nvptx_kernel]] void
cudasan_switch_view(const cudasan::abi::ViewTask Task) {
  cudasan::device::runTask(Task);
}
