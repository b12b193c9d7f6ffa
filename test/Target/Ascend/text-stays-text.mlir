// Names, locations and messages never become C++, whatever they hold.

// RUN: nsa-opt %s --nsa-to-ascend-pipeline=soc=ascend950 --mlir-print-debuginfo \
// RUN:   | nsa-translate --ascend-to-cpp -o %t.cpp
// RUN: FileCheck %s < %t.cpp
// RUN: %cxx -std=c++17 -trigraphs -fsyntax-only -Wall -Wextra -Werror -I %stand_in/include %t.cpp
// RUN: not nsa-run %s --target=ascend950 --function=class --input=i1=0 2>&1 | FileCheck %s --check-prefix=FAIL

// CHECK: nsa_ascend_class(
// CHECK: /// What the entries of "*/ \"a\012#error b\\" run.
// CHECK: nsa_ascendx__2a_2f_20_22a_0a_23error_20b_5c(
// CHECK: nsa_ascendx_a_2eb(
// CHECK: nsa_ascend_a_2eb(
// CHECK: nsa_ascendx__c3_a9(

//      FAIL: */ "%s{} ??/
// FAIL-NEXT: #error \:1:2: error: 100%n ");{
func.func @class(%holds: i1) {
  cf.assert %holds, "100%n \");{" loc("*/ \"%s{} ??/\n#error \\":1:2)
  call @release() : () -> ()
  return
}

func.func @"*/ \"a\n#error b\\"() -> tensor<2xf32> {
  %0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32> loc("{} \"\n??/":3:4)
  return %0 : tensor<2xf32>
} loc(")\";\n{}":5:6)

func.func @a.b() { return }
func.func @a_2eb() { return }
func.func @"é"() { return }
func.func private @release() { return }
