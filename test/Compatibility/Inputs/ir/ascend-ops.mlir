// RUN: nsa-opt %s --verify-roundtrip | FileCheck %s
// RUN: nsa-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD

// CHECK-LABEL: @types
//  CHECK-SAME: !ascend.tensor<?x4xbf16>
//  CHECK-SAME: !ascend.tensor<*xui8>
//  CHECK-SAME: !ascend.tensor<index>
func.func private @types(!ascend.tensor<?x4xbf16>, !ascend.tensor<*xui8>, !ascend.tensor<index>)

// CHECK-LABEL: @memory
func.func @memory(%stream: !ascend.stream, %n: index, %a: i32) -> i32 {
  // CHECK: ascend.alloc %arg0 sizes(%arg1) : !ascend.tensor<?x2xi32>
  %t = ascend.alloc %stream sizes(%n) : !ascend.tensor<?x2xi32>
  // CHECK: ascend.constant %arg0 dense<[1, 2]> : tensor<2xi32> -> !ascend.tensor<2xi32>
  %c = ascend.constant %stream dense<[1, 2]> : tensor<2xi32> -> !ascend.tensor<2xi32>
  %u = ascend.upload %stream, %a, %a : (!ascend.stream, i32, i32) -> !ascend.tensor<2xi32>
  // CHECK: ascend.view %{{.*}}[%arg1] sizes(%arg1) step(%arg1)
  %v = ascend.view %t[%n] sizes(%n) step(%n) : !ascend.tensor<?x2xi32> to !ascend.tensor<?xi32>
  ascend.aclnn.inplace_copy(%stream, %v, %c) : !ascend.stream, !ascend.tensor<?xi32>, !ascend.tensor<2xi32>
  ascend.copy %stream, %c to %u : !ascend.tensor<2xi32>, !ascend.tensor<2xi32>
  ascend.zero %stream, %c : !ascend.tensor<2xi32>
  ascend.synchronize %stream
  %list = ascend.download %stream, %u : !ascend.tensor<2xi32>
  %entry = ascend.int_array.entry %list[%n]
  // CHECK: ascend.int_array [64, 144]
  %ends = ascend.int_array [64, 144]
  ascend.int_array.append %ends, %entry
  %element = ascend.load %stream, %t[%n] : !ascend.tensor<?x2xi32>
  return %element : i32
}

// FOLD-LABEL: @folds
//   FOLD-DAG: %[[FOUR:.*]] = arith.constant 4
//   FOLD-DAG: %[[TWO:.*]] = arith.constant 2
//   FOLD-NOT: ascend.alloc
//       FOLD: %[[ROWS:.*]] = ascend.dim
//       FOLD: return %[[ROWS]], %[[FOUR]], %[[TWO]], %arg1
func.func @folds(%stream: !ascend.stream, %t: !ascend.tensor<?x4xf32>)
    -> (index, index, index, !ascend.tensor<?x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %unused = ascend.alloc %stream : !ascend.tensor<4xf32>
  %rows = ascend.dim %t, %c0 : !ascend.tensor<?x4xf32>
  %columns = ascend.dim %t, %c1 : !ascend.tensor<?x4xf32>
  %rank = ascend.rank %t : !ascend.tensor<?x4xf32>
  %loose = ascend.cast %t : !ascend.tensor<?x4xf32> to !ascend.tensor<*xf32>
  %back = ascend.cast %loose : !ascend.tensor<*xf32> to !ascend.tensor<?x4xf32>
  return %rows, %columns, %rank, %back : index, index, index, !ascend.tensor<?x4xf32>
}
