//===- NSAAttributes.td - Attributes of the nsa dialect ----*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSAATTRIBUTES_TD
#define DIALECT_NSA_IR_NSAATTRIBUTES_TD

include "Dialect/NSA/IR/NSABase.td"
include "mlir/IR/EnumAttr.td"

class NSA_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::nsa";
}

class NSA_EnumAttr<EnumInfo info, string name>
    : EnumAttr<NSA_Dialect, info, name> {
  let assemblyFormat = "`<` $value `>`";
}

def NSA_SeqLenType : NSA_Enum<"SeqLenType", "how lens describes sequences", [
  I32EnumCase<"Cumsum", 0, "cumsum">,
  I32EnumCase<"Lengths", 1, "lengths">
]>;
def NSA_SeqLenTypeAttr : NSA_EnumAttr<NSA_SeqLenType, "seq_len_type">;

def NSA_Layout : NSA_Enum<"Layout", "order of the token dimensions", [
  I32EnumCase<"TND", 0>,
  I32EnumCase<"BSND", 1>
]>;
def NSA_LayoutAttr : NSA_EnumAttr<NSA_Layout, "layout">;

def NSA_Approximate : NSA_Enum<"Approximate", "form of GELU", [
  I32EnumCase<"None", 0, "none">,
  I32EnumCase<"Tanh", 1, "tanh">
]>;
def NSA_ApproximateAttr : NSA_EnumAttr<NSA_Approximate, "approximate">;

def NSA_Scores : NSA_Enum<"Scores", "how windows count towards blocks", [
  I32EnumCase<"Overlap", 0, "overlap">,
  I32EnumCase<"Shifted", 1, "shifted">
]>;
def NSA_ScoresAttr : NSA_EnumAttr<NSA_Scores, "scores">;

// An I64Attr whose accessor is signed, as sizes are.
def NSA_SizeAttr : TypedSignlessIntegerAttrBase<
    I64, "int64_t", "64-bit signless integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}

// A required size among clauses that come in any order. `oilist` takes only
// optional attributes, so it is the op's rule that requires this one.
def NSA_SizeClause : TypedSignlessIntegerAttrBase<
    I64, "int64_t", "64-bit signless integer attribute"> {
  let convertFromStorage = "$_self ? $_self.getInt() : 0";
  let isOptional = 1;
}

#endif // DIALECT_NSA_IR_NSAATTRIBUTES_TD
