// RUN: nsa-opt %s --nsa-set-target=soc=ascend910b | FileCheck %s -DCHIP=ascend910b
// RUN: nsa-opt %s --nsa-set-target=soc=Ascend910B | FileCheck %s -DCHIP=ascend910b
// RUN: nsa-opt %s --nsa-set-target=soc=Ascend910B3 | FileCheck %s -DCHIP=ascend910b
// RUN: nsa-opt %s --nsa-set-target=soc=ASCEND910_93 | FileCheck %s -DCHIP=ascend910_93
// RUN: nsa-opt %s --nsa-set-target=soc=Ascend910_9391 | FileCheck %s -DCHIP=ascend910_93
// RUN: nsa-opt %s --nsa-set-target=soc=Ascend310P3 | FileCheck %s -DCHIP=ascend310p
// RUN: nsa-opt %s --nsa-set-target=soc=ascend310p --nsa-set-target=soc=ascend950 | FileCheck %s -DCHIP=ascend950
// RUN: not nsa-opt %s --nsa-set-target=soc=ascend910 2>&1 | FileCheck %s --check-prefix=UNKNOWN -DNAME=ascend910
// RUN: not nsa-opt %s --nsa-set-target 2>&1 | FileCheck %s --check-prefix=UNKNOWN -DNAME=

// CHECK: module attributes {host.note, nsa.target = "[[CHIP]]"}
// UNKNOWN: set-target.mlir:[[@LINE+1]]:1: error: unknown chip '[[NAME]]'; expected one of ascend910b, ascend910_93, ascend950, ascend310p
module attributes {host.note} {}
