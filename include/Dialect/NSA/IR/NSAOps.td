//===- NSAOps.td - Ops of the nsa dialect ------------------*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSAOPS_TD
#define DIALECT_NSA_IR_NSAOPS_TD

include "Dialect/NSA/IR/NSAAttributes.td"
include "Dialect/NSA/IR/NSAOpBase.td"

// An operator over sliding windows of tokens.
class NSA_WindowOperator<string mnemonic, dag data>
    : NSA_Operator<mnemonic, [NSA_HasCPUKernel, NSA_RunsOnAscend]> {
  let arguments = !con(data, (ins
    Arg<Optional<NSA_IntegerList>, "the sequences' ends or lengths">:$lens,
    NSA_SizeAttr:$block_size,
    NSA_SizeAttr:$stride,
    DefaultValuedOptionalAttr<NSA_SeqLenTypeAttr,
      "::mlir::nsa::SeqLenType::Cumsum">:$seq_len_type,
    DefaultValuedOptionalAttr<NSA_LayoutAttr,
      "::mlir::nsa::Layout::TND">:$layout));
  let assemblyFormat = [{
    operands `block_size` `(` $block_size `)` `stride` `(` $stride `)`
    oilist(`seq_len_type` `(` custom<Keyword>($seq_len_type) `)`
         | `layout` `(` custom<Keyword>($layout) `)`)
    attr-dict `:` functional-type(operands, results)
  }];
}

def NSA_CompressOp : NSA_WindowOperator<"compress", (ins
    Arg<NSA_FloatTensor, "tokens, [T, N, D] or [B, S, N, D]">:$x,
    Arg<NSA_FloatTensor, "weights, [block_size, N]">:$w)> {
  let summary = "Weighted sums over sliding windows of tokens";
  let description = [{
    Compresses keys or values for Native Sparse Attention, as CANN's
    NsaCompress does:

    ```
    y[r, n, d] = sum over k of x[start(r) + k, n, d] * w[k, n]
    ```

    `lens` cuts the T tokens into sequences, by their end offsets (`cumsum`) or
    their lengths (`lengths`); without it they form one sequence. Tokens after
    the last sequence are padding. A negative length, a falling offset or a
    total above T is an error.

    A sequence of S tokens has `(S - block_size) / stride + 1` windows, and none
    if S is below `block_size`. The result is [R, N, D], with a row for each
    window. R is static when `lens` is a constant, or is absent and T is static.

    With `layout(BSND)` there is no `lens`: `x` holds B sequences of S tokens,
    and the result is [B, windows of S, N, D].

    Example:

    ```mlir
    %y = nsa.compress %x, %w, %lens block_size(32) stride(16)
        : (tensor<100x4x64xbf16>, tensor<32x4xbf16>, tensor<2xi64>)
        -> tensor<?x4x64xbf16>
    ```
  }];
  let results = (outs Res<NSA_FloatTensor, "one row for each window">:$y);
}

def NSA_CompressGradOp : NSA_WindowOperator<"compress_grad", (ins
    Arg<NSA_FloatTensor, "gradient of the result of nsa.compress">:$dy,
    Arg<NSA_FloatTensor, "tokens, [T, N, D] or [B, S, N, D]">:$x,
    Arg<NSA_FloatTensor, "weights, [block_size, N]">:$w)> {
  let summary = "Gradients of nsa.compress";
  let description = [{
    Gives the gradients of `nsa.compress` with respect to `x` and `w`, as CANN's
    NsaCompressGrad does. `dy` has the shape of that op's result; the other
    operands and the attributes are that op's. A token in no window gets 0.

    Example:

    ```mlir
    %dx, %dw = nsa.compress_grad %dy, %x, %w, %lens block_size(32) stride(16)
        seq_len_type(lengths)
        : (tensor<?x4x64xbf16>, tensor<100x4x64xbf16>, tensor<32x4xbf16>,
           tensor<2xi64>) -> (tensor<100x4x64xbf16>, tensor<32x4xbf16>)
    ```
  }];
  let results = (outs Res<NSA_FloatTensor, "gradient of x">:$dx,
                      Res<NSA_FloatTensor, "gradient of w">:$dw);
}

def NSA_GeluGradV2Op : NSA_Operator<"gelu_grad_v2", [
    NSA_HasCPUKernel, NSA_Pointwise, NSA_RunsOnAscend]> {
  let summary = "Gradient of GELU";
  let description = [{
    Computes `dy * gelu'(x)`, as CANN's GeluGradV2 does. `approximate(tanh)`
    takes the derivative of the tanh approximation, with constant 0.044715.
    `gelu'` is 1 at +inf and 0 at -inf.

    The result is the NumPy broadcast of `dy` and `x`; a dynamic size that is 1
    at run time broadcasts too. In a module whose target is set and is not
    `ascend950`, the result has the shape of `x`, and `dy` must broadcast to it.

    Example:

    ```mlir
    %dx = nsa.gelu_grad_v2 %dy, %x approximate(tanh)
        : (tensor<1x16xf32>, tensor<8x16xf32>) -> tensor<8x16xf32>
    ```
  }];
  let arguments = (ins
    Arg<NSA_FloatTensor, "gradient of GELU's result">:$dy,
    Arg<NSA_FloatTensor, "GELU's operand">:$x,
    DefaultValuedOptionalAttr<NSA_ApproximateAttr,
      "::mlir::nsa::Approximate::None">:$approximate);
  let results = (outs Res<NSA_FloatTensor, "gradient of x">:$dx);
  let assemblyFormat = [{
    $dy `,` $x (`approximate` `(` custom<Keyword>($approximate)^ `)`)?
    attr-dict `:` functional-type(operands, results)
  }];
}

def NSA_FillableTensor
    : TensorOf<[F16, BF16, F32, F64, I1, I8, UI8, I16, I32, I64]>;

def NSA_FillDiagonalV2Op : NSA_Operator<"fill_diagonal_v2", [
    NSA_HasCPUKernel, NSA_RunsOnAscend,
    DeclareOpInterfaceMethods<NSA_SimplifyOpInterface,
      ["foldProven", "simplify"]>]> {
  let summary = "A tensor with its diagonal set to one value";
  let description = [{
    Gives `x` with its diagonal set to `value`, as CANN's FillDiagonalV2 and
    PyTorch's `fill_diagonal_` do. `x` has rank 2 or more; above rank 2 all its
    sizes are equal. In a matrix with more rows than columns, `wrap` starts the
    diagonal again after one untouched row.

    Example:

    ```mlir
    %y = nsa.fill_diagonal_v2 %x, %one wrap
        : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
    ```
  }];
  let arguments = (ins
    Arg<NSA_FillableTensor, "tensor of rank 2 or more">:$x,
    Arg<NSA_FillableTensor, "one element, of the type of x">:$value,
    UnitAttr:$wrap);
  let results = (outs Res<NSA_FillableTensor, "x with its new diagonal">:$y);
  let assemblyFormat = [{
    $x `,` $value (`wrap` $wrap^)?
    attr-dict `:` functional-type(operands, results)
  }];
}

def NSA_FeedsRepeatOp : NSA_Operator<"feeds_repeat", [
    NSA_HasCPUKernel, NSA_RunsOnAscend,
    DeclareOpInterfaceMethods<NSA_SimplifyOpInterface, ["foldProven"]>]> {
  let summary = "Rows repeated by counts, then padded with zeros";
  let description = [{
    Gives row i of `feeds`, `times[i]` times over, in order, then zero rows up
    to `output_size`, as CANN's FeedsRepeat does. A negative count, or counts
    whose sum exceeds `output_size`, is an error.

    Example:

    ```mlir
    %y = nsa.feeds_repeat %feeds, %times output_size(15)
        : (tensor<4x5xf32>, tensor<4xi32>) -> tensor<15x5xf32>
    ```
  }];
  let arguments = (ins
    Arg<NSA_FloatTensor, "tensor of rank 1 or more">:$feeds,
    Arg<NSA_IntegerList, "one count for each row">:$times,
    NSA_SizeAttr:$output_size);
  let results = (outs Res<NSA_FloatTensor, "output_size rows">:$y);
  let assemblyFormat = [{
    $feeds `,` $times `output_size` `(` $output_size `)`
    attr-dict `:` functional-type(operands, results)
  }];
}

include "Dialect/NSA/IR/NSAAttentionOps.td"
include "Dialect/NSA/IR/NSASizeOps.td"

def NSA_CheckOp : Op<NSA_Dialect, "check", [MemoryEffects<[MemWrite]>]> {
  let summary = "A run-time check that reports the values it found";
  let description = [{
    If `condition` is false, the program stops and returns an error to its
    caller. The error has this op's location and `message`, in which each `{}`
    stands for the next of `values`. The lowerings emit this op; unlike
    `cf.assert` it carries values and does not abort.

    Example:

    ```mlir
    nsa.check %fits, "expected at most {} rows, but found {}"(%limit, %rows)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<Index>:$values);
  let assemblyFormat = [{
    $condition `,` $message (`` `(` $values^ `)`)? attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = [{
    /// The pieces of the error, from its location on. A value stands between
    /// each two of them.
    ::llvm::SmallVector<std::string> getErrorPieces();
  }];
}

#endif // DIALECT_NSA_IR_NSAOPS_TD
