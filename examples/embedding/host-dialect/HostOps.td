//===- HostOps.td - A host's dialect with two ops ----------*- tablegen -*-===//

include "Dialect/NSA/Shape/ShapeRule.td"

def Host_Dialect : Dialect {
  let name = "host";
  let cppNamespace = "::host";
  // Reified sizes and checks are made of its ops, and of those it depends on.
  let dependentDialects = ["::mlir::nsa::NSADialect"];
}

// InferShapedTypeOpInterface is all that --nsa-infer-shapes asks of an op.
def Host_ReverseAxesOp : Op<Host_Dialect, "reverse_axes",
    [Pure, InferShapedTypeOpAdaptor]> {
  let summary = "A tensor with its axes in reverse order";
  let arguments = (ins AnyTensor:$input);
  let results = (outs AnyTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

// With a rule, an op also gets a verifier, reified shapes, value bounds,
// symbolic sizes and run-time checks.
def Host_PoolOp : NSA_ShapeRuleOp<Host_Dialect, "pool"> {
  let summary = "The sums of each `group` rows, each row times its weight";
  let arguments = (ins AnyTensor:$rows, AnyTensor:$weights, I64Attr:$group);
  let results = (outs AnyTensor:$result);
  let assemblyFormat = [{
    $rows `,` $weights `group` `` `(` $group `)` attr-dict
    `:` functional-type(operands, results)
  }];
}
