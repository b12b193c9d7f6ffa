//===- NSASizeOps.td - Ops that state facts about sizes ----*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSASIZEOPS_TD
#define DIALECT_NSA_IR_NSASIZEOPS_TD

include "Dialect/NSA/IR/NSAOpBase.td"

def NSA_ExpectSizesOp
    : Op<NSA_Dialect, "expect_sizes", [MemoryEffects<[MemWrite]>]> {
  let summary = "A run-time check of sizes, written as formulas";
  let description = [{
    Does at any place what `nsa.sizes` and `nsa.assume` do on entry to a
    function. `sizes` has one string for each operand; that of an `index` has
    one entry, for its value. The names are local to the op. If the operands do
    not fit, the program stops as at a failed `nsa.check`.

    `--nsa-solve-sizes` keeps a fact checked with this op once it relies on it.

    Example:

    ```mlir
    nsa.expect_sizes(%x, %w) ["T, N, _", "32, N"] assume ["T <= 8192"]
        : tensor<?x?x64xbf16>, tensor<?x?xbf16>
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[AnyTensor, Index]>>:$values,
                       StrArrayAttr:$sizes,
                       OptionalAttr<StrArrayAttr>:$assume);
  let assemblyFormat = [{
    `(` $values `)` $sizes (`assume` $assume^)? attr-dict (`:` type($values)^)?
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def NSA_WithRowsOp
    : Op<NSA_Dialect, "with_rows", [Pure, AllTypesMatch<["list", "result"]>]> {
  let summary = "A list of lengths whose windows are counted already";
  let description = [{
    Gives `list`, and tells the operator that takes it the first size of its
    result, so that its lowering need not count again. `--nsa-emit-checks` makes
    this op for the lowering that follows. Nothing checks `rows`, so do not
    write it yourself.
  }];
  let arguments = (ins NSA_IntegerList:$list, Index:$rows);
  let results = (outs NSA_IntegerList:$result);
  let assemblyFormat = "$list `,` $rows attr-dict `:` type($list)";
}

#endif // DIALECT_NSA_IR_NSASIZEOPS_TD
