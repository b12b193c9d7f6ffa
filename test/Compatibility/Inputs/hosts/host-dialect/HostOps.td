//===- HostOps.td - A host's dialect with one op -----------*- tablegen -*-===//

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Host_Dialect : Dialect {
  let name = "host";
  let cppNamespace = "::host";
}

// InferShapedTypeOpInterface is all that --nsa-infer-shapes asks of an op.
def Host_ReverseAxesOp : Op<Host_Dialect, "reverse_axes",
    [Pure, InferShapedTypeOpAdaptor]> {
  let summary = "A tensor with its axes in reverse order";
  let arguments = (ins AnyTensor:$input);
  let results = (outs AnyTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}
