// DEFINE: %{run} = nsa-run %s --target=Ascend310P3 --input=2x2xi64=0 --input=i64=9007199254740993

// RUN: %{run} --repeat=2 2>&1 | FileCheck %s
// CHECK: note: running as ascend310p on the CANN stand-in, which uses the CPU and no Ascend device
// CHECK: 9007199254740993, 0
// CHECK: median_ms:

// A toolkit's path and the temporary directory stay text, whatever they hold.
// RUN: rm -rf %t && mkdir -p "%t/a b;$(c),'d"
// RUN: cp -r %stand_in "%t/a b;$(c),'d/cann"
// RUN: env "ASCEND_HOME_PATH=%t/a b;$(c),'d/cann" "TMPDIR=%t/a b;$(c),'d" %{run} --repeat=1 2>&1 | FileCheck %s
// RUN: ls "%t/a b;$(c),'d" | FileCheck %s --check-prefix=CLEAN
// CLEAN-NOT: nsa-ascend

// It is that toolkit's headers that the code is built against.
// RUN: rm "%t/a b;$(c),'d/cann/include/aclnnop/aclnn_copy.h"
// RUN: env "ASCEND_HOME_PATH=%t/a b;$(c),'d/cann" not %{run} 2>&1 | FileCheck %s --check-prefix=HEADER
// HEADER: error: '{{.*}}' cannot build the host code against '{{.*}}/cann':
// HEADER: aclnnop/aclnn_copy.h

// RUN: env ASCEND_HOME_PATH=%t not %{run} 2>&1 | FileCheck %s --check-prefix=TOOLKIT
// TOOLKIT: error: ASCEND_HOME_PATH is not a CANN toolkit: '{{.*}}' lacks include/acl/acl.h

// RUN: env CXX=%t/none not %{run} 2>&1 | FileCheck %s --check-prefix=COMPILER
// COMPILER: error: CXX is '{{.*}}/none', which is no program

// A failure of the runner's own calls, and of the host code's.
// RUN: env NSA_STAND_IN_FAIL_CALL=3 not %{run} 2>&1 | FileCheck %s --check-prefix=STREAM
// STREAM: error: aclrtCreateStream failed with status 507000: the stand-in was told to make this call fail
// RUN: env NSA_STAND_IN_FAIL_CALL=8 not %{run} 2>&1 | FileCheck %s --check-prefix=MALLOC
// MALLOC: nsa-run.mlir:[[#@LINE+2]]:8: error: aclrtMalloc failed with status 207001
func.func @main(%x: tensor<*xi64>, %v: tensor<i64>) -> tensor<*xi64> {
  %y = nsa.fill_diagonal_v2 %x, %v : (tensor<*xi64>, tensor<i64>) -> tensor<*xi64>
  return %y : tensor<*xi64>
}
