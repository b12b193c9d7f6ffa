// The definition stays short: the last line must come before the 121st.
// RUN: nsa-opt %s --convert-nsa-to-linalg | head -n 120 | FileCheck %s
// CHECK: return

func.func @main(%feeds: tensor<?x?x?xf32>, %times: tensor<?xi32>) -> tensor<4096x?x?xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(4096) : (tensor<?x?x?xf32>, tensor<?xi32>) -> tensor<4096x?x?xf32>
  return %y : tensor<4096x?x?xf32>
}
