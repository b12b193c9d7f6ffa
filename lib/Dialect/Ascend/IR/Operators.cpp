//===- Operators.cpp - The table of aclnn operators -----------------------===//
//
// One row describes an operator. The verifier and the effects of
// ascend.aclnn.call follow from it, and so do the emitted call and its include.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ascend/IR/AscendOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::ascend;

namespace {
struct AclnnOperator {
  StringLiteral entry, header;
  /// The first phase's parameters. These take an operand:
  ///
  ///   in, out     a tensor that is read, or written
  ///   ints        a host array
  ///   int, real   an index, or an f64
  ///   bool        an i1
  ///
  /// These are fixed: an integer, 'text', null, alpha for a scalar of 1, and
  /// type for the element type of the last tensor.
  StringLiteral parameters;
};
} // namespace

static constexpr AclnnOperator kOperators[] = {
    {"aclnnAbs", "aclnnop/aclnn_abs.h", "in out"},
    {"aclnnAdd", "aclnnop/aclnn_add.h", "in in alpha out"},
    {"aclnnAmax", "aclnnop/aclnn_amax.h", "in ints 1 out"},
    {"aclnnCast", "aclnnop/aclnn_cast.h", "in type out"},
    {"aclnnCos", "aclnnop/aclnn_cos.h", "in out"},
    {"aclnnDiv", "aclnnop/aclnn_div.h", "in in out"},
    {"aclnnEqTensor", "aclnnop/aclnn_eq_tensor.h", "in in out"},
    {"aclnnErf", "aclnnop/aclnn_erf.h", "in out"},
    {"aclnnExp", "aclnnop/aclnn_exp.h", "in out"},
    {"aclnnFloorDivide", "aclnnop/aclnn_floor_divide.h", "in in out"},
    {"aclnnGeTensor", "aclnnop/aclnn_ge_tensor.h", "in in out"},
    {"aclnnGeluV2", "aclnnop/aclnn_gelu_v2.h", "in int out"},
    {"aclnnGtTensor", "aclnnop/aclnn_gt_tensor.h", "in in out"},
    {"aclnnIndexSelect", "aclnnop/aclnn_index_select.h", "in 0 in out"},
    {"aclnnInplaceCopy", "aclnnop/aclnn_copy.h", "out in"},
    {"aclnnInplaceIndexCopy", "aclnnop/aclnn_index_copy.h", "out 0 in in"},
    {"aclnnLog", "aclnnop/aclnn_log.h", "in out"},
    {"aclnnLogicalAnd", "aclnnop/aclnn_logical_and.h", "in in out"},
    {"aclnnLogicalOr", "aclnnop/aclnn_logical_or.h", "in in out"},
    {"aclnnMatmul", "aclnnop/aclnn_matmul.h", "in in out 0"},
    {"aclnnMaximum", "aclnnop/aclnn_maximum.h", "in in out"},
    {"aclnnMinimum", "aclnnop/aclnn_minimum.h", "in in out"},
    {"aclnnMul", "aclnnop/aclnn_mul.h", "in in out"},
    {"aclnnNeTensor", "aclnnop/aclnn_ne_tensor.h", "in in out"},
    {"aclnnNeg", "aclnnop/aclnn_neg.h", "in out"},
    {"aclnnPowTensorTensor", "aclnnop/aclnn_pow_tensor_tensor.h", "in in out"},
    {"aclnnReduceSum", "aclnnop/aclnn_reduce_sum.h", "in ints 1 type out"},
    {"aclnnRound", "aclnnop/aclnn_round.h", "in out"},
    {"aclnnRsqrt", "aclnnop/aclnn_rsqrt.h", "in out"},
    {"aclnnSWhere", "aclnnop/aclnn_s_where.h", "in in in out"},
    {"aclnnSigmoid", "aclnnop/aclnn_sigmoid.h", "in out"},
    {"aclnnSin", "aclnnop/aclnn_sin.h", "in out"},
    {"aclnnSort", "aclnnop/aclnn_sort.h", "in 1 -1 bool out out"},
    {"aclnnSqrt", "aclnnop/aclnn_sqrt.h", "in out"},
    {"aclnnSub", "aclnnop/aclnn_sub.h", "in in alpha out"},
    {"aclnnTanh", "aclnnop/aclnn_tanh.h", "in out"},

    {"aclnnFlashAttentionUnpaddingScoreGrad",
     "aclnnop/aclnn_flash_attention_score_grad.h",
     "in in in in null null null in in in null in null ints ints real 1 int "
     "int int 'TND' 0 int out out out null"},
    {"aclnnFlashAttentionVarLenScore", "aclnnop/aclnn_flash_attention_score.h",
     "in in in null null null in null ints ints real 1 int int int 'TND' 0 "
     "int out out null out"},
    {"aclnnNsaCompressAttention", "aclnnop/aclnn_nsa_compress_attention.h",
     "in in in in in ints ints ints real int 'TND' 1 int int int int out out "
     "out out"},
    {"aclnnNsaCompressAttentionInfer",
     "aclnnop/aclnn_nsa_compress_attention_infer.h",
     "in in in null in ints ints ints null int int int int int int real 'TND' "
     "int 0 out out"},
    {"aclnnNsaCompressWithCache", "aclnnop/aclnn_nsa_compress_with_cache.h",
     "in in in ints in 'TND' int int 1 int out"},
    {"aclnnNsaSelectedAttention", "aclnnop/aclnn_nsa_selected_attention.h",
     "in in in in in ints ints real int 'TND' int int int out out out"},
    {"aclnnNsaSelectedAttentionGrad",
     "aclnnop/aclnn_nsa_selected_attention_grad.h",
     "in in in in in in in in ints ints in real int int int 'TND' int out out "
     "out"},
    {"aclnnNsaSelectedAttentionInfer",
     "aclnnop/aclnn_nsa_selected_attention_infer.h",
     "in in in in null in ints ints 'TND' int int int int int real 0 out"},
};

static const AclnnOperator *findOperator(CallOp op) {
  const AclnnOperator *found =
      llvm::find_if(kOperators, [&](const AclnnOperator &row) {
        return row.entry.drop_front(strlen("aclnn")) == op.getCallee();
      });
  return found == std::end(kOperators) ? nullptr : found;
}

static bool takesOperand(StringRef parameter) {
  return llvm::is_contained({"in", "out", "ints", "int", "real", "bool"},
                            parameter);
}

static SmallVector<StringRef> getOperandParameters(CallOp op) {
  SmallVector<StringRef> words;
  findOperator(op)->parameters.split(words, ' ');
  return llvm::filter_to_vector(words, takesOperand);
}

static bool fitsParameter(Type type, StringRef parameter) {
  auto tensor = dyn_cast<DeviceTensorType>(type);
  return llvm::StringSwitch<bool>(parameter)
      .Case("ints", isa<IntArrayType>(type))
      .Case("int", type.isIndex())
      .Case("real", type.isF64())
      .Case("bool", type.isSignlessInteger(1))
      .Default(tensor && tensor.getContents().hasRank() &&
               tensor.getContents().getRank() <= kMaxLaunchRank);
}

LogicalResult CallOp::verify() {
  if (!findOperator(*this))
    return emitOpError("has no aclnn operator ") << getCalleeAttr();
  SmallVector<StringRef> parameters = getOperandParameters(*this);
  if (!llvm::equal(getArguments().getTypes(), parameters, fitsParameter))
    return emitOpError("expected the arguments (")
           << llvm::join(parameters, ", ") << "), with tensors of rank "
           << kMaxLaunchRank << " or less, but found ("
           << getArguments().getTypes() << ")";
  return success();
}

void CallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (auto [argument, parameter] :
       llvm::zip(getArgumentsMutable(), getOperandParameters(*this))) {
    // Some operators keep a part of the tensor that they write.
    if (isa<DeviceTensorType, IntArrayType>(argument.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &argument);
    if (parameter == "out")
      effects.emplace_back(MemoryEffects::Write::get(), &argument);
  }
}

StringRef CallOp::getEntryName() { return findOperator(*this)->entry; }
StringRef CallOp::getHeader() { return findOperator(*this)->header; }

SmallVector<OpFoldResult> CallOp::getEntryArguments() {
  Builder b(getContext());
  SmallVector<OpFoldResult> arguments;
  auto next = getArguments().begin();
  for (StringRef word : llvm::split(findOperator(*this)->parameters, ' ')) {
    int64_t number = 0;
    if (takesOperand(word))
      arguments.push_back(*next++);
    else if (llvm::to_integer(word, number))
      arguments.push_back(b.getI64IntegerAttr(number));
    else if (word == "alpha")
      arguments.push_back(b.getI32ArrayAttr(1));
    else if (word == "type")
      arguments.push_back(
          TypeAttr::get(getContents(getArguments().back()).getElementType()));
    else if (word == "null")
      arguments.push_back(b.getUnitAttr());
    else
      arguments.push_back(b.getStringAttr(word.trim('\'')));
  }
  return arguments;
}
