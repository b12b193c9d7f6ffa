//===- CPUOps.td - What the CPU's passes tell each other ---*- tablegen -*-===//

#ifndef LIB_TARGET_CPU_IR_CPUOPS_TD
#define LIB_TARGET_CPU_IR_CPUOPS_TD

include "mlir/Dialect/Vector/IR/VectorAttributes.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CPU_Dialect : Dialect {
  let name = "nsa_cpu";
  let cppNamespace = "::mlir::nsa::cpu";
  let summary = "What one step of the CPU pipeline tells a later one";
  let description = [{
    Only the `nsa-cpu-*` passes make and read these ops. They grant the
    liberties that a kernel may take, so that no pass infers one from a pattern
    or from a fast-math flag. They have no C++ API.

    The attribute `nsa_cpu.sites` on a call lists the locations for which the
    `#nsa_cpu.site`s in the callee stand.
  }];
  let dependentDialects = ["::mlir::vector::VectorDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let discardableAttrs = (ins "::mlir::ArrayAttr":$sites);
}

def CPU_SiteAttr : AttrDef<CPU_Dialect, "Site"> {
  let mnemonic = "site";
  let summary = "A location that each call of a kernel supplies";
  let description = [{
    The metadata of a fused location. One kernel serves all ops that are alike,
    yet an error must name the op that failed.
  }];
  let parameters = (ins "unsigned":$number);
  let assemblyFormat = "`<` $number `>`";
}

class CPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<CPU_Dialect, mnemonic, traits>;

// On scalars, and lane by lane on vectors.
class CPU_LaneOp<string mnemonic, list<Trait> traits = []>
    : CPU_Op<mnemonic, traits # [Pure] # ElementwiseMappable.traits>;

def CPU_F32Like : TypeOrValueSemanticsContainer<F32, "f32-like">;
def CPU_F64Like : TypeOrValueSemanticsContainer<F64, "f64-like">;

def CPU_AccumulateOp : CPU_LaneOp<"accumulate",
    [AllTypesMatch<["sum", "result"]>]> {
  let summary = "Adds an f32 term to an f64 sum";
  let description = [{
    A loop of these may add its terms in any order, and runs of up to 64 of them
    in f32.
  }];
  let arguments = (ins CPU_F64Like:$sum, CPU_F32Like:$term);
  let results = (outs CPU_F64Like:$result);
  let assemblyFormat = "$sum `,` $term attr-dict `:` type($sum) `,` type($term)";
}

def CPU_CombineOp : CPU_LaneOp<"combine", [SameOperandsAndResultType]> {
  let summary = "One step of a reduction whose order is free";
  let arguments = (ins Vector_CombiningKindAttr:$kind, AnyType:$accumulator,
                       AnyType:$term);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$kind `,` $accumulator `,` $term attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def CPU_MulAddOp : CPU_LaneOp<"mul_add", [SameOperandsAndResultType]> {
  let summary = "`a * b + c`, rounded once on a CPU with FMA and else twice";
  let arguments = (ins FloatLike:$a, FloatLike:$b, FloatLike:$c);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def CPU_MayFlushOp : CPU_LaneOp<"may_flush", [SameOperandsAndResultType]> {
  let summary = "Its operand, or 0 if that is subnormal";
  let description = [{
    Lets the rounding to bf16 that follows use AVX512-BF16.
  }];
  let arguments = (ins CPU_F32Like:$operand);
  let results = (outs CPU_F32Like:$result);
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}

def CPU_WindowRowOp : CPU_Op<"window_row", [Pure]> {
  let summary = "`start + offset`, a row of a window that has `size` rows";
  let description = [{
    A load from that row may prefetch the window that starts at `next`.
  }];
  let arguments = (ins Index:$start, Index:$offset, Index:$next,
                       ConfinedAttr<I64Attr, [IntPositive]>:$size);
  let results = (outs Index:$row);
  let assemblyFormat = "$start `+` $offset `of` $size `next` $next attr-dict";
}

def CPU_Factor : AnyTypeOf<[AnyRankedTensor, AnyStridedMemRef]>;

def CPU_DotOp : CPU_Op<"dot",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "One element of a contraction";
  let description = [{
    The sum of the products of `lhs` and `rhs`, in the result's type and in any
    order. The two maps share their dimensions: the first are fixed by
    `position`, and the others are summed over.

    It stands in the body of a parallel `linalg.generic`, into which upstream's
    fusion then moves a bias or an activation.
  }];
  let arguments = (ins CPU_Factor:$lhs, CPU_Factor:$rhs,
                       Variadic<Index>:$position, AffineMapAttr:$lhs_map,
                       AffineMapAttr:$rhs_map);
  let results = (outs AnyTypeOf<[F32, F64, AnySignlessInteger]>:$sum);
  let assemblyFormat = [{
    $lhs `,` $rhs `at` `[` $position `]` attr-dict `:` type($lhs) `,` type($rhs)
    `->` type($sum)
  }];
  let hasVerifier = 1;
}

def CPU_RetainOp : CPU_Op<"retain", [MemoryEffects<[MemWrite]>]> {
  let summary = "Takes another reference to a buffer";
  let description = [{
    `memref.dealloc` gives one up, and frees the memory with the last. Neither
    does anything to memory that the call did not allocate.
  }];
  let arguments = (ins AnyRankedOrUnrankedMemRef:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def CPU_IsUniqueOp : CPU_Op<"is_unique", [MemoryEffects<[MemRead]>]> {
  let summary = "Whether the call allocated a buffer, and it has one reference";
  let arguments = (ins AnyRankedOrUnrankedMemRef:$buffer);
  let results = (outs I1:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def CPU_MaxThreadsOp : CPU_Op<"max_threads", [MemoryEffects<[MemRead]>]> {
  let summary = "The most threads that an `omp.parallel` here would get";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def CPU_ThreadIdOp : CPU_Op<"thread_id", [MemoryEffects<[MemRead]>]> {
  let summary = "This thread's number in the enclosing `omp.parallel`";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

#endif // LIB_TARGET_CPU_IR_CPUOPS_TD
