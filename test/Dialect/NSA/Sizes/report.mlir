// RUN: nsa-translate --report-sizes %s | FileCheck %s
// RUN: nsa-translate --report-sizes --json %s | %python -m json.tool --compact | FileCheck %s --check-prefix=JSON
// RUN: not nsa-translate --ascend-to-cpp --json %s 2>&1 | FileCheck %s --check-prefix=FLAGS
// FLAGS: error: --json needs --report-sizes

!any = tensor<*xbf16>
!m = tensor<?x?xf32>
!c = tensor<?x?x?xf32>

// JSON: {"functions":{"ragged":{"arguments":{{\[}}["T","4","D"],["32","4"],["B"],[]],"results":{{\[}}["R","4","D"]],
// JSON-SAME: "data_dependent":{"R":{"min":"0","max":"T // 16","location":"{{.*}}report.mlir:[[#@LINE+5]]:8"}},
// JSON-SAME: "requires":["T <= 8192"],"peak_bytes":{"formula":"8 * D * R","max":null}}
func.func @ragged(%x: tensor<?x4x?xbf16> {nsa.sizes = "T, _, D"}, %w: !any,
                  %lens: tensor<?xi64> {nsa.sizes = "B"}, %scalar: f32) -> !any
    attributes {nsa.assume = ["T <= 8192"]} {
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16) : (tensor<?x4x?xbf16>, !any, tensor<?xi64>) -> !any
  return %y : !any
}

// 511 windows of 8 heads of 64 bf16.
// CHECK-LABEL: @bounded
// CHECK: result 0: [max(T // 16 - 1, 0), N, 64]
// CHECK: peak bytes: 128 * N * max(T // 16 - 1, 0), at most 523264
func.func @bounded(%x: !any {nsa.sizes = "T, N, 64"}, %w: !any) -> !any
    attributes {nsa.assume = ["T <= 8192", "N <= 8"]} {
  %y = nsa.compress %x, %w block_size(32) stride(16) : (!any, !any) -> !any
  return %y : !any
}

// CHECK-LABEL: @reshapes
// CHECK: result 0: [T // 4, 4 * N]
// CHECK-NEXT: result 1: [(T + 7) // 8]
// CHECK-NEXT: result 2: [2 * N * T]
// CHECK-NEXT: requires T % 4 == 0
func.func @reshapes(%x: !m {nsa.sizes = "T, N"}) -> (!m, tensor<?xf32>, tensor<?xf32>)
    attributes {nsa.assume = ["T % 4 == 0"]} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %t = tensor.dim %x, %c0 : !m
  %n = tensor.dim %x, %c1 : !m
  %groups = arith.divui %t, %c4 : index
  %split = tensor.expand_shape %x [[0, 1], [2]] output_shape [%groups, 4, %n] : !m into tensor<?x4x?xf32>
  %wide = tensor.collapse_shape %split [[0], [1, 2]] : tensor<?x4x?xf32> into !m
  %blocks = arith.ceildivsi %t, %c8 : index
  %list = tensor.empty(%blocks) : tensor<?xf32>
  %twice = tensor.concat dim(0) %wide, %wide : (!m, !m) -> !m
  %flat = tensor.collapse_shape %twice [[0, 1]] : !m into tensor<?xf32>
  return %wide, %list, %flat : !m, tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @tosa
// CHECK: argument 1: [B, D, s0]
// CHECK: result 0: [B * s0, 1]
func.func @tosa(%x: !c {nsa.sizes = "B, T, D"}, %w: !c) -> tensor<?x1xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %x, %w, %zero, %zero : (!c, !c, tensor<1xf32>, tensor<1xf32>) -> !c
  %gate = tosa.sigmoid %y : (!c) -> !c
  %sum = tosa.add %y, %gate : (!c, !c) -> !c
  %total = tosa.reduce_sum %sum {axis = 1 : i32} : (!c) -> tensor<?x1x?xf32>
  %shape = tosa.const_shape {values = dense<[-1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %column = tosa.reshape %total, %shape : (tensor<?x1x?xf32>, !tosa.shape<2>) -> tensor<?x1xf32>
  return %column : tensor<?x1xf32>
}

// A broadcast that is made again adds nothing.
// CHECK-LABEL: @broadcasts
// CHECK: result 0: [{{A if B == 1 else B|B if A == 1 else A}}]
// CHECK-NEXT: requires A == B or A == 1 or B == 1
// CHECK-NEXT: peak
func.func @broadcasts(%a: tensor<?xf32> {nsa.sizes = "A"}, %b: tensor<?xf32> {nsa.sizes = "B"}) -> tensor<?xf32> {
  %0 = nsa.gelu_grad_v2 %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %1 = nsa.gelu_grad_v2 %0, %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %2 = nsa.gelu_grad_v2 %b, %1 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// CHECK-LABEL: @branches
// CHECK: result 0: [min(T, 64)]
// CHECK-NEXT: result 1: [R]
// CHECK-NEXT: R depends on data, at {{.*}}: 0 <= R <= T
func.func @branches(%x: tensor<?xf32> {nsa.sizes = "T"}, %n: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %t = tensor.dim %x, %c0 : tensor<?xf32>
  %is_long = arith.cmpi sgt, %t, %c64 : index
  %y = scf.if %is_long -> tensor<?xf32> {
    %start = tensor.extract_slice %x[0] [%c64] [1] : tensor<?xf32> to tensor<?xf32>
    scf.yield %start : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  %z = tensor.extract_slice %x[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %y, %z : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @unranked
// CHECK: argument 0: unknown rank
// CHECK: peak bytes: unknown
// JSON-SAME: "unranked":{"arguments":[null],"results":[null]
func.func @unranked(%x: !any) -> !any {
  %y = nsa.gelu_grad_v2 %x, %x : (!any, !any) -> !any
  return %y : !any
}

// CHECK-LABEL: @two_peaks
// CHECK: peak bytes: the greatest of 2, at most 1920
// CHECK-NEXT: at {{.*}}report.mlir:[[#@LINE+5]]:11: T * (4 * D + 4 * E)
// CHECK-NEXT: at {{.*}}report.mlir:[[#@LINE+5]]:13: 4 * N
// JSON-SAME: "formula":"max(T * (4 * D + 4 * E), 4 * N)","max":1920
func.func @two_peaks(%a: !m {nsa.sizes = "T, D"}, %b: !m {nsa.sizes = "T, E"}, %c: tensor<?xf32> {nsa.sizes = "N"})
    attributes {nsa.assume = ["T <= 10", "D <= 16", "E <= 32", "N <= 100"]} {
  %wide = tensor.concat dim(1) %a, %b : (!m, !m) -> !m
  %narrow = arith.negf %c : tensor<?xf32>
  return
}

// The peak must have a value where the branch that divides is not taken.
// CHECK-LABEL: @guarded_division
// CHECK: peak bytes: 4 * (T // max(U, 1))
func.func @guarded_division(%x: !m {nsa.sizes = "T, U"}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.dim %x, %c0 : !m
  %u = tensor.dim %x, %c1 : !m
  %divides = arith.cmpi ne, %u, %c0 : index
  scf.if %divides {
    %groups = arith.divui %t, %u : index
    %list = tensor.empty(%groups) : tensor<?xf32>
  }
  return
}

// CHECK-LABEL: @sharded
// CHECK: argument 1: [T, N]
// CHECK: peak bytes: 4 * N * T{{$}}
shard.grid @grid(shape = 2)
func.func @sharded(%x: !m {nsa.sizes = "T, N"}, %y: !m) -> !m {
  %split = shard.sharding @grid split_axes = [[0]] : !shard.sharding
  %marked = shard.shard %x to %split : !m
  %sum = arith.addf %marked, %y : !m
  return %sum : !m
}

// CHECK-LABEL: @unknown_width
// CHECK: peak bytes: unknown
func.func @unknown_width() -> tensor<2xvector<4xf32>> {
  %x = tensor.empty() : tensor<2xvector<4xf32>>
  return %x : tensor<2xvector<4xf32>>
}

// CHECK-LABEL: @cycle_of_casts
func.func @cycle_of_casts() {
  scf.execute_region {
    scf.yield
  ^unreachable:
    %a = tensor.cast %b : !m to !m
    %b = tensor.cast %a : !m to !m
    %c = arith.negf %a : !m
    scf.yield
  }
  return
}
