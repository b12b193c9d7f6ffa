//===- AscendBase.td - The ascend dialect and its types ----*- tablegen -*-===//

#ifndef DIALECT_ASCEND_IR_ASCENDBASE_TD
#define DIALECT_ASCEND_IR_ASCENDBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Ascend_Dialect : Dialect {
  let name = "ascend";
  let cppNamespace = "::mlir::ascend";
  let summary = "Host code that drives an Ascend device through CANN";
  let description = [{
    Device memory, copies, a stream and aclnn launches. Sizes, checks and
    control flow around them are `arith`, `nsa.check`, `scf` and `func`.

    No op frees memory. A block is released after the last use of any tensor
    that refers to it, once the stream has finished the work queued before then.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

class Ascend_Type<string name, string typeMnemonic>
    : TypeDef<Ascend_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def Ascend_Stream : Ascend_Type<"Stream", "stream"> {
  let summary = "stream";
  let description = [{
    The queue of device work. Every function takes it as its first argument.
  }];
}

def Ascend_IntArray : Ascend_Type<"IntArray", "int_array"> {
  let summary = "host array of integers";
  let description = [{
    A growing array of 64-bit integers on the host. A launch takes it as an
    `aclIntArray`.
  }];
}

def Ascend_Tensor : Ascend_Type<"DeviceTensor", "tensor"> {
  let summary = "device tensor";
  let description = [{
    A reference to row-major elements in device memory that carries its sizes,
    such as `!ascend.tensor<?x4xf16>` or `!ascend.tensor<*xi32>`. An empty one
    has no memory.
  }];
  let parameters = (ins "::mlir::TensorType":$contents);
  let builders = [TypeBuilderWithInferredContext<
    (ins "::mlir::TensorType":$contents),
    [{ return $_get(contents.getContext(), contents); }]>];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    ::mlir::Type getElementType() const {
      return getContents().getElementType();
    }
  }];
}

def Ascend_LaunchOpInterface : OpInterface<"LaunchOpInterface"> {
  let cppNamespace = "::mlir::ascend";
  let description = [{
    A two-phase aclnn call. Its first operand is the stream.
  }];
  let methods = [
    InterfaceMethod<"The name of the second phase, such as `aclnnInplaceCopy`.",
      "::llvm::StringRef", "getEntryName">,
    InterfaceMethod<"The CANN header that declares the call.",
      "::llvm::StringRef", "getHeader">,
    InterfaceMethod<[{
        The first phase's arguments, without the workspace size and executor.
        An array of one number stands for an `aclScalar`, as a float attribute
        does, a type for an `aclDataType`, and a unit attribute for null.
      }],
      "::llvm::SmallVector<::mlir::OpFoldResult>", "getEntryArguments">
  ];
}

#endif // DIALECT_ASCEND_IR_ASCENDBASE_TD
