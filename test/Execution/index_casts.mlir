// A cast to fewer bits and back drops the high bits, on both back ends.
// DEFINE: %{run} = nsa-run %s --input index=70000 --expect i64=4464 --expect i64=112
// RUN: %{run}
// RUN: %{run} --target ascend910b

func.func @main(%size: index) -> (index, index) {
  %short = arith.index_cast %size : index to i16
  %signed = arith.index_cast %short : i16 to index
  %byte = arith.index_castui %size : index to i8
  %unsigned = arith.index_castui %byte : i8 to index
  return %signed, %unsigned : index, index
}
