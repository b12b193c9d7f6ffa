//===- NSAAttentionOps.td - The attention ops of NSA -------*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSAATTENTIONOPS_TD
#define DIALECT_NSA_IR_NSAATTENTIONOPS_TD

include "Dialect/NSA/IR/NSAAttributes.td"
include "Dialect/NSA/IR/NSAOpBase.td"

def NSA_IndexTensor : TensorOf<[I32, I64]>;
def NSA_LogSumTensor : TensorOf<[F32]>;

defvar NSA_AttentionInputs = (ins
  Arg<NSA_FloatTensor, "queries, [T, H, D]">:$q,
  Arg<NSA_FloatTensor, "keys, [rows, N, D] or [P, page, N, D]">:$k,
  Arg<NSA_FloatTensor, "values, [rows, N, Dv] or [P, page, N, Dv]">:$v);
defvar NSA_BlocksInput = (ins
  Arg<NSA_IndexTensor, "each query's blocks, [T, N, count]">:$blocks);
defvar NSA_SequenceInputs = (ins
  Arg<Optional<NSA_IntegerList>, "the sequences' ends or lengths">:$lens,
  Arg<Optional<NSA_IntegerList>, "the same for the rows of q">:$queries);
defvar NSA_SeqLenTypeClause = (ins
  DefaultValuedOptionalAttr<NSA_SeqLenTypeAttr,
    "::mlir::nsa::SeqLenType::Cumsum">:$seq_len_type);
defvar NSA_WindowingClauses = (ins NSA_SizeClause:$block_size,
                                   NSA_SizeClause:$stride);
defvar NSA_AttentionOutputs = (outs
  Res<NSA_FloatTensor, "[T, H, Dv]">:$out,
  Res<NSA_LogSumTensor, "log of the softmax's denominator, [T, H]">:$lse);

// The syntax of the named attributes, each as `name(value)`, in any order.
class NSA_Clauses<list<string> sizes, list<string> keywords, bit hasScale> {
  string format = "oilist(" # !interleave(!listconcat(
      !foreach(name, sizes, "`" # name # "` `(` $" # name # " `)`"),
      !if(hasScale, ["`scale` `(` custom<Number>($scale) `)`"], []<string>),
      !foreach(name, keywords,
               "`" # name # "` `(` custom<Keyword>($" # name # ") `)`")),
    " | ") # ") attr-dict `:` functional-type(operands, results)";
}

// `data` spells the required operands, and `extra` any between the optional
// ones and the clauses.
class NSA_AttentionBase<string mnemonic, dag inputs, dag clauses, string data,
                        string extra, list<string> sizes, list<string> keywords>
    : NSA_Operator<mnemonic, [
        AttrSizedOperandSegments, NSA_HasCPUKernel, NSA_RunsOnAscend]> {
  let arguments = !con(inputs, clauses, (ins OptionalAttr<F64Attr>:$scale),
                       NSA_SeqLenTypeClause);
  let assemblyFormat = data # " (`,` $lens^)? (`queries` `(` $queries^ `)`)? " #
      extra # NSA_Clauses<sizes, keywords # ["seq_len_type"], 1>.format;
}

class NSA_Attention<string mnemonic, bit takesBlocks, dag clauses,
                    list<string> sizes, list<string> keywords = []>
    : NSA_AttentionBase<mnemonic,
        !con(NSA_AttentionInputs, !if(takesBlocks, NSA_BlocksInput, (ins)),
             NSA_SequenceInputs,
             (ins Arg<Optional<NSA_IndexTensor>,
                      "each sequence's pages, [sequences, columns]">:$pages)),
        clauses, "$q `,` $k `,` $v" # !if(takesBlocks, " `,` $blocks", ""),
        "(`pages` `(` $pages^ `)`)? ", sizes, keywords> {
  let results = NSA_AttentionOutputs;
}

class NSA_AttentionGrad<string forward, bit takesBlocks, dag clauses,
                        list<string> sizes>
    : NSA_AttentionBase<forward # "_grad",
        !con((ins Arg<NSA_FloatTensor, "gradient of out">:$dy),
             NSA_AttentionInputs,
             (ins Arg<NSA_FloatTensor, "the forward op's result">:$out,
                  Arg<NSA_LogSumTensor, "the forward op's result">:$lse),
             !if(takesBlocks, NSA_BlocksInput, (ins)), NSA_SequenceInputs),
        clauses,
        "$dy `,` $q `,` $k `,` $v `,` $out `,` $lse" #
            !if(takesBlocks, " `,` $blocks", ""),
        "", sizes, []> {
  let summary = "Gradients of nsa." # forward;
  let description = [{
    The exact gradients of the forward op's `out`. None flows through `lse` or
    `blocks`. A key that no query sees, and a row of padding, gets 0. There is no
    paged form.
  }];
  let results = (outs Res<NSA_FloatTensor, "gradient of q">:$dq,
                      Res<NSA_FloatTensor, "gradient of k">:$dk,
                      Res<NSA_FloatTensor, "gradient of v">:$dv);
}

def NSA_CompressAttentionOp : NSA_Attention<"compress_attention", 0,
    !con(NSA_WindowingClauses, (ins
      NSA_SizeClause:$select_size,
      NSA_SizeClause:$select_count,
      DefaultValuedOptionalAttr<NSA_SizeAttr, "1">:$keep_first,
      DefaultValuedOptionalAttr<NSA_SizeAttr, "2">:$keep_last,
      DefaultValuedOptionalAttr<NSA_ScoresAttr,
        "::mlir::nsa::Scores::Overlap">:$scores)),
    ["block_size", "stride", "select_size", "select_count", "keep_first",
     "keep_last"], ["scores"]> {
  let summary = "Attention over compressed keys, which also ranks blocks";
  let description = [{
    CANN's NsaCompressAttention and its Infer variant. The rows of `k` and `v`
    are windows, as `nsa.compress` gives them, and a query sees each window that
    is complete at its position t.

    Block j holds `select_size` tokens from `j * select_size` on, and a query's
    candidates are blocks 0 to `t / select_size`. A candidate's score is the sum,
    over the group's heads and the windows, of a window's probability times the
    tokens that it shares with the block, over `stride`. With `scores(shifted)` a
    window counts as if it began one stride earlier, as in CANN's kernels. The
    first `keep_first` and last `keep_last` candidates are always chosen, and the
    best scores fill the other places; a tie goes to the lower block.

    Example:

    ```mlir
    %out, %lse, %blocks = nsa.compress_attention %q, %kc, %vc, %lens
        block_size(32) stride(16) select_size(64) select_count(16)
        : (tensor<?x16x192xbf16>, tensor<?x1x192xbf16>, tensor<?x1x128xbf16>,
           tensor<?xi64>)
        -> (tensor<?x16x128xbf16>, tensor<?x16xf32>, tensor<?x1x16xi32>)
    ```
  }];
  let results = !con(NSA_AttentionOutputs, (outs
    Res<TensorOf<[I32]>, "the choice in ascending order, then -1">:$blocks));
}

def NSA_SelectedAttentionOp : NSA_Attention<"selected_attention", 1,
    (ins NSA_SizeClause:$select_size), ["select_size"]> {
  let summary = "Attention over the blocks that each query lists";
  let description = [{
    CANN's NsaSelectedAttention and its Infer variant. A query sees the tokens, up
    to its own, of the blocks in its row of `blocks`, whose order is free. -1 and
    blocks that begin after the query are skipped, and a repeated block counts
    twice. An entry below -1 is an error.

    Example:

    ```mlir
    %out, %lse = nsa.selected_attention %q, %k, %v, %blocks select_size(64)
        : (tensor<?x16x192xbf16>, tensor<?x1x192xbf16>, tensor<?x1x128xbf16>,
           tensor<?x1x16xi32>) -> (tensor<?x16x128xbf16>, tensor<?x16xf32>)
    ```
  }];
}

def NSA_WindowAttentionOp : NSA_Attention<"window_attention", 0,
    (ins NSA_SizeClause:$window), ["window"]> {
  let summary = "Causal attention over a sliding window";
  let description = [{
    CANN's FlashAttentionVarLenScore. A query sees its own token and the
    `window - 1` before it. A window as long as the sequence gives plain causal
    attention.

    Example, which decodes over a paged cache:

    ```mlir
    %out, %lse = nsa.window_attention %q, %k, %v, %lens queries(%new)
        pages(%table) window(512) seq_len_type(lengths)
        : (tensor<8x16x192xbf16>, tensor<?x64x1x192xbf16>,
           tensor<?x64x1x128xbf16>, tensor<8xi64>, tensor<8xi64>,
           tensor<8x?xi32>) -> (tensor<8x16x128xbf16>, tensor<8x16xf32>)
    ```
  }];
}

def NSA_CompressAttentionGradOp : NSA_AttentionGrad<"compress_attention", 0,
    NSA_WindowingClauses, ["block_size", "stride"]>;
def NSA_SelectedAttentionGradOp : NSA_AttentionGrad<"selected_attention", 1,
    (ins NSA_SizeClause:$select_size), ["select_size"]>;
def NSA_WindowAttentionGradOp : NSA_AttentionGrad<"window_attention", 0,
    (ins NSA_SizeClause:$window), ["window"]>;

def NSA_CompressWithCacheOp : NSA_Operator<"compress_with_cache",
                                           [NSA_RunsOnAscend]> {
  let summary = "The step of nsa.compress that decoding needs";
  let description = [{
    CANN's NsaCompressWithCache. `lens` includes each sequence's newest token.
    Where that token completes a window, the window's sum goes to row `slots[b]`
    of the cache, whose pages, if it has any, are counted flat. A slot of -1 is
    skipped. Among the slots that are written, one out of range or used twice is
    an error. The cache is not copied unless its old value is used again.

    Example:

    ```mlir
    %next = nsa.compress_with_cache %k, %w, %cache, %slots, %lens pages(%table)
        block_size(32) stride(16) seq_len_type(lengths)
        : (tensor<?x64x1x192xbf16>, tensor<32x1xbf16>, tensor<?x1x192xbf16>,
           tensor<8xi32>, tensor<8xi64>, tensor<8x?xi32>) -> tensor<?x1x192xbf16>
    ```
  }];
  let arguments = !con((ins
    Arg<NSA_FloatTensor, "a pool of tokens, [P, page, N, D]">:$x,
    Arg<NSA_FloatTensor, "weights, [block_size, N]">:$w,
    Arg<NSA_FloatTensor, "[rows, N, D] or [P, page, N, D]">:$cache,
    Arg<NSA_IntegerList, "a row of the cache for each sequence">:$slots,
    Arg<NSA_IntegerList, "the sequences' ends or lengths">:$lens,
    Arg<NSA_IndexTensor, "each sequence's pages of x">:$pages),
    NSA_WindowingClauses, NSA_SeqLenTypeClause);
  let results = (outs Res<NSA_FloatTensor, "the new cache">:$updated);
  let assemblyFormat =
      "$x `,` $w `,` $cache `,` $slots `,` $lens `pages` `(` $pages `)` " #
      NSA_Clauses<["block_size", "stride"], ["seq_len_type"], 0>.format;
}

#endif // DIALECT_NSA_IR_NSAATTENTIONOPS_TD
