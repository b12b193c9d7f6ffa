//===- Passes.td - The steps of the CPU pipeline -----------*- tablegen -*-===//

#ifndef DIALECT_NSA_CPU_PASSES_TD
#define DIALECT_NSA_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def CPULowerTosaPass : Pass<"nsa-cpu-lower-tosa", "::mlir::func::FuncOp"> {
  let summary = "Lower TOSA ops to linalg, tensor, arith and scf";
  let description = [{
    Runs upstream's conversions, after `--nsa-infer-shapes` has ranked the
    tensors.
  }];
}

def CPUInlinePass : Pass<"nsa-cpu-inline", "::mlir::ModuleOp"> {
  let summary = "Inline small functions that only compute values";
  let description = [{
    Their ops can then fuse with the caller's. A function stays if it has more
    than 96 ops once its own helpers are inlined, if it has side effects, or if
    it or the call is marked `no_inline`.
  }];
}

def CPUOutlinePass : Pass<"nsa-cpu-outline", "::mlir::ModuleOp"> {
  let summary = "Move each distinct kernel into a function of its own";
  let description = [{
    A kernel is an op that computes on tensors, with the producers that may fuse
    into it. Kernels that are alike share one function, so a model's layers are
    compiled once. What is left of a function only passes tensors on.
  }];
}

def CPUGuardPass : Pass<"nsa-cpu-guard"> {
  let summary = "Give upstream ops their run-time checks";
  let description = [{
    Puts an `nsa.check` before each upstream op that could read out of bounds,
    meet operands of differing shapes, divide by zero or loop for ever, and turns
    `cf.assert` into one. Elementwise ops on tensors become `linalg.generic`, and
    ops that upstream cannot lower, or lowers wrongly, become plainer ones.
  }];
}

def CPUSelectKernelsPass : Pass<"nsa-cpu-select-kernels"> {
  let summary = "Replace each nsa op by its tuned kernel";
  let description = [{
    Gives the results of `--convert-nsa-to-linalg`, within the ops' accuracy, by
    algorithms that suit a CPU and the op's shape. An op without a kernel gets
    that pass's lowering.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "",
      "LLVM's name of the CPU to tune for (default: the host)">,
    Option<"portable", "portable", "bool", "true",
      "Name no instruction that other CPUs lack">
  ];
}

def CPUFusePass : Pass<"nsa-cpu-fuse"> {
  let summary = "Fuse linalg ops on tensors, reductions included";
  let description = [{
    Fuses elementwise producers into their only consumer, also where it reads
    them with `tensor.extract`. A reduction first becomes a parallel
    `linalg.generic` with inner loops, so it fuses too and accumulates in
    registers. A long sum whose outermost loop reduces is split into partial
    sums, whose number follows from the shape alone.
  }];
  let options = [
    Option<"contractions", "contractions", "bool", "false",
      "Turn contractions into nsa_cpu.dot, for --nsa-cpu-expand-matrices">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def CPUBufferizePass : Pass<"nsa-cpu-bufferize", "::mlir::ModuleOp"> {
  let summary = "Bufferize without writing to a public function's arguments";
  let description = [{
    Runs One-Shot Bufferize with dense row-major buffers at every call. A large
    splat constant is filled at run time instead of being stored in the program.

    With `copy-on-write`, a function that only passes tensors on is not analysed.
    One that writes to an argument first copies it, unless it holds the only
    reference. `--nsa-cpu-count-references` must follow.
  }];
  let options = [
    Option<"copyOnWrite", "copy-on-write", "bool", "false",
      "Decide at run time whether an argument may be written in place">
  ];
}

def CPUExpandMatricesPass : Pass<"nsa-cpu-expand-matrices"> {
  let summary = "Turn products and transpositions on buffers into vector code";
  let description = [{
    A `linalg.generic` around an `nsa_cpu.dot` becomes a packed, blocked and
    threaded matrix product, which runs the rest of the op's body on each
    finished block.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "",
      "LLVM's name of the CPU to tune for (default: the host)">
  ];
}

def CPUCountReferencesPass
    : Pass<"nsa-cpu-count-references", "::mlir::ModuleOp"> {
  let summary = "Free each buffer after its last use";
  let description = [{
    Inserts `nsa_cpu.retain` and `memref.dealloc`, which count references. A
    function takes over those of its arguments.
  }];
}

def CPUExpandCopiesPass : Pass<"nsa-cpu-expand-copies"> {
  let summary = "Turn memref.copy into parallel loops";
  let description = [{
    A copy is then threaded and vectorised like any other loop, and a strided
    one needs no library.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def CPUFlattenPass : Pass<"nsa-cpu-flatten"> {
  let summary = "Merge parallel loops that walk contiguous memory";
  let description = [{
    Merges the inner dimensions of an `scf.parallel` where every access is
    contiguous across them, so that short rows still fill vectors. Where that
    depends on run-time sizes, both versions are kept behind a test. Where a
    broadcast keeps short or ragged rows apart, tiles of it are copied into small
    buffers.
  }];
}

def CPUDistributePass : Pass<"nsa-cpu-distribute"> {
  let summary = "Tile parallel loops over OpenMP threads";
  let description = [{
    Cuts each outermost `scf.parallel` into tiles of about equal work. Tile
    sizes follow from the shape, never from the number of threads. A loop with
    one tile starts no threads, nor does one that calls, checks or allocates.
    The schedule is guided, so a busy core gets fewer tiles. Small buffers that
    an iteration frees again move to the threads' stacks.
  }];
  let dependentDialects = ["::mlir::omp::OpenMPDialect"];
}

def CPUVectorizePass : Pass<"nsa-cpu-vectorize"> {
  let summary = "Vectorise parallel loops and sums";
  let description = [{
    Vectorises the last dimension of each `scf.parallel`, loops in its body
    included, and reductions over contiguous memory. No access goes past the end
    of a row: a remainder overlaps the last vector or takes narrower ones. Large
    results are written past the cache. Unless the code is `portable`, an
    `nsa_cpu.may_flush` may be rounded to bf16 by one instruction.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect",
    "::mlir::vector::VectorDialect"
  ];
  let options = [
    Option<"cpu", "cpu", "std::string", "",
      "LLVM's name of the CPU to tune for (default: the host)">,
    Option<"portable", "portable", "bool", "true",
      "Name no instruction that other CPUs lack">
  ];
}

def CPUAddEntriesPass : Pass<"nsa-cpu-add-entries", "::mlir::ModuleOp"> {
  let summary = "Give each public function a C entry";
  let description = [{
    Adds `nsa_f`, with the signature of `CallingConvention.h`, for each public
    function `@f` on buffers. The entry checks its arguments' shapes. The
    original functions become private, under names that no C symbol has.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::nsa::NSADialect"
  ];
}

def CPUToLLVMPass : Pass<"nsa-cpu-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert to the LLVM dialect, with errors as return values";
  let description = [{
    Converts a module that `--nsa-cpu-add-entries` has prepared. After a failed
    check or allocation every function returns at once, and the entry frees all
    that the call allocated. An op with no CPU form is an error.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::nsa::NSADialect",
    "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // DIALECT_NSA_CPU_PASSES_TD
