//===- AscendOps.td - Ops of the ascend dialect ------------*- tablegen -*-===//

#ifndef DIALECT_ASCEND_IR_ASCENDOPS_TD
#define DIALECT_ASCEND_IR_ASCENDOPS_TD

include "Dialect/Ascend/IR/AscendBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Ascend_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ascend_Dialect, mnemonic, traits>;

// A device tensor whose contents, as a builtin tensor, satisfy `contents`.
class Ascend_TensorLike<Type contents> : Type<
    And<[Ascend_Tensor.predicate, SubstLeaves<"$_self",
      "::llvm::cast<::mlir::ascend::DeviceTensorType>($_self).getContents()",
      contents.predicate>]>,
    "device " # contents.summary, "::mlir::ascend::DeviceTensorType">;

def Ascend_RankedTensor : Ascend_TensorLike<AnyRankedTensor>;
def Ascend_StaticTensor : Ascend_TensorLike<AnyStaticShapeTensor>;
def Ascend_FloatTensor : Ascend_TensorLike<RankedTensorOf<[F16, BF16, F32]>>;
def Ascend_Tokens : Ascend_TensorLike<3DTensorOf<[F16, BF16]>>;
def Ascend_Weights : Ascend_TensorLike<2DTensorOf<[F16, BF16]>>;
def Ascend_Integers : Ascend_TensorLike<1DTensorOf<[I32, I64]>>;

def Ascend_CausalMask : Ascend_TensorLike<2DTensorOf<[I1]>>,
    BuildableType<"::mlir::ascend::DeviceTensorType::get("
      "::mlir::RankedTensorType::get({2048, 2048}, $_builder.getI1Type()))">;

class Ascend_Read<Type type> : Arg<type, "", [MemRead]>;
class Ascend_Written<Type type> : Arg<type, "", [MemWrite]>;
class Ascend_New<Type type> : Res<type, "", [MemAlloc]>;

class Ascend_SameElementType<list<string> names> : AllMatchSameOperatorTrait<
    names,
    "::llvm::cast<::mlir::ascend::DeviceTensorType>($_self.getType())"
    ".getElementType()", "element type">;

//===----------------------------------------------------------------------===//
// Device tensors
//===----------------------------------------------------------------------===//

def Ascend_AllocOp : Ascend_Op<"alloc"> {
  let summary = "Uninitialised device memory";
  let description = [{
    Takes one size for each `?`. An empty tensor allocates nothing.

    ```mlir
    %y = ascend.alloc %stream sizes(%rows) : !ascend.tensor<?x4xf16>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream, Variadic<Index>:$sizes);
  let results = (outs Ascend_New<Ascend_RankedTensor>:$result);
  let assemblyFormat = [{
    $stream (`sizes` `(` $sizes^ `)`)? attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Ascend_WritableOp : Ascend_Op<"writable", [
    AllTypesMatch<["source", "result"]>]> {
  let summary = "A tensor's elements, in memory that may be overwritten";
  let description = [{
    Gives the memory of `source` itself if nothing else refers to it any more,
    and otherwise queues a copy.

    ```mlir
    %next = ascend.writable %stream, %cache : !ascend.tensor<?x4xf16>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_Tensor>:$source);
  let results = (outs Ascend_New<Ascend_Tensor>:$result);
  let assemblyFormat = "$stream `,` $source attr-dict `:` qualified(type($source))";
}

def Ascend_ConstantOp : Ascend_Op<"constant"> {
  let summary = "A constant, copied to new device memory";
  let description = [{
    ```mlir
    %w = ascend.constant %stream dense<[1, 2]> : tensor<2xi32>
        -> !ascend.tensor<2xi32>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream, ElementsAttr:$value);
  let results = (outs Ascend_New<Ascend_StaticTensor>:$result);
  let assemblyFormat = [{
    $stream $value attr-dict `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Ascend_CausalMaskOp : Ascend_Op<"causal_mask"> {
  let summary = "The constant mask of CANN's causal attention";
  let description = [{
    A square of 2048 rows that is true above the diagonal.

    ```mlir
    %mask = ascend.causal_mask %stream
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream);
  let results = (outs Ascend_New<Ascend_CausalMask>:$result);
  let assemblyFormat = "$stream attr-dict";
}

def Ascend_UploadOp : Ascend_Op<"upload"> {
  let summary = "Host scalars, copied to new device memory";
  let description = [{
    ```mlir
    %t = ascend.upload %stream, %a, %b : (!ascend.stream, i32, i32)
        -> !ascend.tensor<2xi32>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream, Variadic<AnyType>:$elements);
  let results = (outs Ascend_New<Ascend_StaticTensor>:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Ascend_ViewOp : Ascend_Op<"view", [
    NoMemoryEffect, AttrSizedOperandSegments,
    Ascend_SameElementType<["source", "result"]>]> {
  let summary = "Part of a tensor's memory, in another shape";
  let description = [{
    Refers to the elements of `source` from the row-major position `offset` on,
    and takes one size for each `?`. With `step`, the result has rank 1, holds
    each `step`-th element, and only launches may use it.

    ```mlir
    %diagonal = ascend.view %m[%c0] step(%c5)
        : !ascend.tensor<4x4xf32> to !ascend.tensor<4xf32>
    ```
  }];
  let arguments = (ins Ascend_Tensor:$source, Index:$offset,
                       Variadic<Index>:$sizes, Optional<Index>:$step);
  let results = (outs Ascend_RankedTensor:$result);
  let assemblyFormat = [{
    $source `[` $offset `]` (`sizes` `(` $sizes^ `)`)? (`step` `(` $step^ `)`)?
    attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Ascend_StridedViewOp : Ascend_Op<"strided_view", [
    NoMemoryEffect, AttrSizedOperandSegments,
    Ascend_SameElementType<["source", "result"]>]> {
  let summary = "A slice, transpose or broadcast of a tensor's memory";
  let description = [{
    Like `ascend.view`, with a stride of 0 or more for each dimension. Only
    launches may use it.

    ```mlir
    %transposed = ascend.strided_view %m[%c0] strides(%c1, %c4)
        : !ascend.tensor<3x4xf32> to !ascend.tensor<4x3xf32>
    ```
  }];
  let arguments = (ins Ascend_Tensor:$source, Index:$offset,
                       Variadic<Index>:$sizes, Variadic<Index>:$strides);
  let results = (outs Ascend_RankedTensor:$result);
  let assemblyFormat = [{
    $source `[` $offset `]` (`sizes` `(` $sizes^ `)`)? `strides` `(` $strides `)`
    attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Ascend_CastOp : Ascend_Op<"cast", [
    NoMemoryEffect, Ascend_SameElementType<["source", "result"]>]> {
  let summary = "The same tensor, with a more or less specific type";
  let description = [{
    It checks nothing at run time.

    ```mlir
    %t = ascend.cast %s : !ascend.tensor<4xf32> to !ascend.tensor<?xf32>
    ```
  }];
  let arguments = (ins Ascend_Tensor:$source);
  let results = (outs Ascend_Tensor:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Ascend_DimOp : Ascend_Op<"dim", [NoMemoryEffect]> {
  let summary = "One size of a tensor, which the host knows";
  let description = [{
    ```mlir
    %rows = ascend.dim %t, %c0 : !ascend.tensor<?x4xf32>
    ```
  }];
  let arguments = (ins Ascend_Tensor:$source, Index:$index);
  let results = (outs Index:$result);
  let assemblyFormat = "$source `,` $index attr-dict `:` qualified(type($source))";
  let hasFolder = 1;
}

def Ascend_RankOp : Ascend_Op<"rank", [Pure]> {
  let summary = "The rank of a tensor";
  let description = [{
    ```mlir
    %rank = ascend.rank %t : !ascend.tensor<*xf32>
    ```
  }];
  let arguments = (ins Ascend_Tensor:$source);
  let results = (outs Index:$result);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source))";
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Copies and the stream
//===----------------------------------------------------------------------===//

def Ascend_CopyOp : Ascend_Op<"copy", [
    Ascend_SameElementType<["source", "target"]>]> {
  let summary = "Queues a copy between two tensors of one shape";
  let description = [{
    ```mlir
    ascend.copy %stream, %x to %y : !ascend.tensor<4xf32>, !ascend.tensor<4xf32>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_Tensor>:$source,
                       Ascend_Written<Ascend_Tensor>:$target);
  let assemblyFormat = [{
    $stream `,` $source `to` $target attr-dict `:`
    qualified(type($source)) `,` qualified(type($target))
  }];
  let hasVerifier = 1;
}

def Ascend_ZeroOp : Ascend_Op<"zero"> {
  let summary = "Queues the zeroing of a tensor";
  let description = [{
    ```mlir
    ascend.zero %stream, %y : !ascend.tensor<?xf32>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Written<Ascend_Tensor>:$target);
  let assemblyFormat = "$stream `,` $target attr-dict `:` qualified(type($target))";
}

def Ascend_SynchronizeOp : Ascend_Op<"synchronize"> {
  let summary = "Waits until the stream has done all its work";
  let description = [{
    ```mlir
    ascend.synchronize %stream
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream);
  let assemblyFormat = "$stream attr-dict";
}

def Ascend_DownloadOp : Ascend_Op<"download"> {
  let summary = "Copies a list of integers to the host";
  let description = [{
    Like `aclrtMemcpy`, it does not wait for the stream. An entry that must
    never wait fails here if the device holds the only copy. With `or_zeros`,
    which is for a list that is only checked, it reads zeros instead.

    ```mlir
    %ends = ascend.download %stream, %lens : !ascend.tensor<?xi32>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_Integers>:$source,
                       UnitAttr:$or_zeros);
  let results = (outs Ascend_New<Ascend_IntArray>:$result);
  let assemblyFormat = [{
    $stream `,` $source (`or_zeros` $or_zeros^)? attr-dict `:`
    qualified(type($source))
  }];
}

def Ascend_LoadOp : Ascend_Op<"load", [
    TypesMatchWith<"the result has the element type of the source",
      "source", "result",
      "::llvm::cast<::mlir::ascend::DeviceTensorType>($_self)"
      ".getElementType()">]> {
  let summary = "Copies the element at a row-major position to the host";
  let description = [{
    Like `aclrtMemcpy`, it does not wait for the stream.

    ```mlir
    %flag = ascend.load %stream, %flags[%i] : !ascend.tensor<4xi1>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_Tensor>:$source, Index:$position);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $stream `,` $source `[` $position `]` attr-dict `:` qualified(type($source))
  }];
}

//===----------------------------------------------------------------------===//
// Host arrays
//===----------------------------------------------------------------------===//

def Ascend_IntArrayOp : Ascend_Op<"int_array"> {
  let summary = "A new host array";
  let description = [{
    ```mlir
    %ends = ascend.int_array [64, 144]
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$entries);
  let results = (outs Ascend_New<Ascend_IntArray>:$result);
  let assemblyFormat = "$entries attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Ascend_UploadArrayOp : Ascend_Op<"int_array.upload"> {
  let summary = "A host array, copied to new device memory";
  let description = [{
    ```mlir
    %rows = ascend.int_array.upload %stream, %array : !ascend.tensor<?xi32>
    ```
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_IntArray>:$array);
  let results = (outs
    Ascend_New<Ascend_TensorLike<1DTensorOf<[I32, I64, Index]>>>:$result);
  let assemblyFormat = "$stream `,` $array attr-dict `:` qualified(type($result))";
}

def Ascend_AppendOp : Ascend_Op<"int_array.append"> {
  let summary = "Adds an entry at the end of a host array";
  let description = [{
    ```mlir
    ascend.int_array.append %ends, %end
    ```
  }];
  let arguments = (ins Ascend_Written<Ascend_IntArray>:$array, Index:$entry);
  let assemblyFormat = "$array `,` $entry attr-dict";
}

def Ascend_EntryOp : Ascend_Op<"int_array.entry"> {
  let summary = "Reads an entry of a host array";
  let description = [{
    ```mlir
    %end = ascend.int_array.entry %ends[%i]
    ```
  }];
  let arguments = (ins Ascend_Read<Ascend_IntArray>:$array, Index:$position);
  let results = (outs Index:$result);
  let assemblyFormat = "$array `[` $position `]` attr-dict";
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

def Ascend_CallOp : Ascend_Op<"aclnn.call", [
    DeclareOpInterfaceMethods<Ascend_LaunchOpInterface>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Queues a call from the table of aclnn operators";
  let description = [{
    The arguments are in CANN's order, without those that the table in
    `lib/Dialect/Ascend/IR/Operators.cpp` fixes. The call is skipped if one of
    its tensors is empty.

    ```mlir
    ascend.aclnn.call "Mul"(%stream, %a, %b, %product) : !ascend.tensor<4xf32>,
        !ascend.tensor<f32>, !ascend.tensor<4xf32>
    ```
  }];
  let arguments = (ins StrAttr:$callee, Ascend_Stream:$stream,
                       Variadic<AnyType>:$arguments);
  let assemblyFormat = [{
    $callee `` `(` $stream `,` $arguments `)` attr-dict `:` type($arguments)
  }];
  let hasVerifier = 1;
}

def Ascend_ActivationOp : Ascend_Op<"activation", [
    Elementwise, Pure, SameOperandsAndResultType]> {
  let summary = "A formula that one aclnn operator computes";
  let description = [{
    It stands for the arithmetic of a sigmoid or a GELU, on scalars or builtin
    tensors, until the conversion makes a launch of it.

    ```mlir
    %y = ascend.activation "sigmoid" %x : tensor<4xf32>
    ```
  }];
  let arguments = (ins StringBasedAttr<CPred<[{
      ::llvm::isa<::mlir::StringAttr>($_self) && ::llvm::is_contained(
          {"sigmoid", "gelu", "gelu_tanh"},
          ::llvm::cast<::mlir::StringAttr>($_self).getValue())}]>,
    "sigmoid, gelu or gelu_tanh">:$kind, FloatLike:$input);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "$kind $input attr-dict `:` type($input)";
}

// An op with a verifier of its own. `entryArguments` lists the C++ arguments in
// CANN's order.
class Ascend_LaunchOp<string mnemonic, string entry, string header,
                      string entryArguments, list<Trait> traits = []>
    : Ascend_Op<"aclnn." # mnemonic,
        traits # [DeclareOpInterfaceMethods<Ascend_LaunchOpInterface>]> {
  let summary = "Queues " # entry;
  let assemblyFormat = "`(` operands `)` attr-dict `:` type(operands)";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    StringRef $cppClass::getEntryName() { return "}] # entry # [{"; }
    StringRef $cppClass::getHeader() { return "}] # header # [{"; }
    SmallVector<OpFoldResult> $cppClass::getEntryArguments() {
      [[maybe_unused]] Builder builder(getContext());
      return {}] # entryArguments # [{};
    }
  }];
}

def Ascend_WindowSizeAttr : ConfinedAttr<I64Attr, [IntPositive, AttrConstraint<
    CPred<"::llvm::cast<::mlir::IntegerAttr>($_self).getInt() % 16 == 0">,
    "and a multiple of 16">]>;

def Ascend_NsaCompressOp : Ascend_LaunchOp<"nsa_compress",
    "aclnnNsaCompress", "aclnnop/aclnn_nsa_compress.h", [{
      getInput(), getWeight(), getEnds(), builder.getStringAttr("TND"),
      getBlockSizeAttr(), getStrideAttr(), builder.getI64IntegerAttr(0),
      getOutput()
    }], [Ascend_SameElementType<["input", "weight", "output"]>]> {
  let description = [{
    `ends` holds the sequences' end offsets, of which the last is the number of
    tokens. At least one sequence has a window.
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_Tokens>:$input,
                       Ascend_Read<Ascend_Weights>:$weight,
                       Ascend_Read<Ascend_IntArray>:$ends,
                       Ascend_Written<Ascend_Tokens>:$output,
                       Ascend_WindowSizeAttr:$block_size,
                       Ascend_WindowSizeAttr:$stride);
}

def Ascend_NsaCompressGradOp : Ascend_LaunchOp<"nsa_compress_grad",
    "aclnnNsaCompressGrad", "aclnnop/aclnn_nsa_compress_grad.h", [{
      getOutputGrad(), getInput(), getWeight(), getEnds(), getBlockSizeAttr(),
      getStrideAttr(), builder.getI64IntegerAttr(0),
      builder.getStringAttr("TND"), getInputGrad(), getWeightGrad()
    }], [Ascend_SameElementType<[
      "output_grad", "input", "weight", "input_grad", "weight_grad"]>]> {
  let description = [{
    `ends` is as for `ascend.aclnn.nsa_compress`, and no sequence without a
    window lies between two that have one.
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_Tokens>:$output_grad,
                       Ascend_Read<Ascend_Tokens>:$input,
                       Ascend_Read<Ascend_Weights>:$weight,
                       Ascend_Read<Ascend_IntArray>:$ends,
                       Ascend_Written<Ascend_Tokens>:$input_grad,
                       Ascend_Written<Ascend_Weights>:$weight_grad,
                       Ascend_WindowSizeAttr:$block_size,
                       Ascend_WindowSizeAttr:$stride);
}

def Ascend_GeluBackwardOp : Ascend_LaunchOp<"gelu_backward_v2",
    "aclnnGeluBackwardV2", "aclnnop/aclnn_gelu_backward_v2.h", [{
      getGradOutput(), getInput(),
      builder.getStringAttr(getTanh() ? "tanh" : "none"), getGradInput()
    }], [Ascend_SameElementType<["grad_output", "input", "grad_input"]>]> {
  let description = [{
    `grad_input` has the broadcast shape of the other two tensors.
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_FloatTensor>:$grad_output,
                       Ascend_Read<Ascend_FloatTensor>:$input,
                       Ascend_Written<Ascend_FloatTensor>:$grad_input,
                       UnitAttr:$tanh);
}

def Ascend_FillDiagonalOp : Ascend_LaunchOp<"inplace_fill_diagonal",
    "aclnnInplaceFillDiagonal", "aclnnop/aclnn_fill_diagonal.h", [{
      getTarget(), getValueAttr(), builder.getBoolAttr(getWrap())
    }]> {
  let description = [{
    CANN passes `value` to the kernel as an f32, whatever the tensor's type.
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Written<Ascend_RankedTensor>:$target,
                       F32Attr:$value, UnitAttr:$wrap);
}

def Ascend_InplaceCopyOp : Ascend_LaunchOp<"inplace_copy",
    "aclnnInplaceCopy", "aclnnop/aclnn_copy.h", "getTarget(), getSource()",
    [Ascend_SameElementType<["target", "source"]>]> {
  let description = [{
    Broadcasts `source` into `target`, which may be a view with a step.
  }];
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Written<Ascend_RankedTensor>:$target,
                       Ascend_Read<Ascend_RankedTensor>:$source);
}

class Ascend_RepeatOp<string mnemonic, string entry, string header,
                      string entryArguments>
    : Ascend_LaunchOp<mnemonic, entry, header, entryArguments,
                      [Ascend_SameElementType<["input", "output"]>]> {
  let arguments = (ins Ascend_Stream:$stream,
                       Ascend_Read<Ascend_FloatTensor>:$input,
                       Ascend_Read<Ascend_Integers>:$counts, Index:$rows,
                       Ascend_Written<Ascend_FloatTensor>:$output);
}

def Ascend_RepeatInterleaveOp : Ascend_RepeatOp<"repeat_interleave",
    "aclnnRepeatInterleaveWithDim", "aclnnop/aclnn_repeat_interleave.h", [{
      getInput(), getCounts(), builder.getI64IntegerAttr(0), getRows(),
      getOutput()
    }]> {
  let description = [{
    Repeats the rows of `input`. `output` has `rows` rows, the sum of `counts`.
  }];
}

def Ascend_FeedsRepeatOp : Ascend_RepeatOp<"feeds_repeat",
    "aclnnFeedsRepeat", "aclnn_feeds_repeat.h",
    "getInput(), getCounts(), getRows(), getOutput()"> {
  let description = [{
    Repeats the rows of `input` and zeroes the rest of the `rows` rows of
    `output`. The call comes from a custom operator package.
  }];
}

#endif // DIALECT_ASCEND_IR_ASCENDOPS_TD
