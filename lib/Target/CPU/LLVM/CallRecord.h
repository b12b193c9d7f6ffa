//===- CallRecord.h - The memory and the error of one call ------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LLVM_CALLRECORD_H
#define LIB_TARGET_CPU_LLVM_CALLRECORD_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::nsa {

/// The fields of the record that an entry makes for each call.
enum CallField : uint8_t { FirstBlock, CallerError, HasFailed };
Type getCallRecordType(MLIRContext *context);

/// \name The functions that keep the record
/// A buffer that the call allocated has a node in the record's list, with its
/// count of references. Its descriptor holds that node as the allocated
/// pointer.
/// @{
inline constexpr StringLiteral kRecordPrefix = "call.";
/// Gives the node of a new block, or null.
inline constexpr StringLiteral kAllocateFunction = "call.allocate";
/// Gives a node to a block from `malloc`, or to none.
inline constexpr StringLiteral kAdoptFunction = "call.adopt";
/// Gives a buffer's data as a block for the caller to free, or null.
inline constexpr StringLiteral kClaimFunction = "call.claim";
/// Frees all blocks but a successful call's results, and gives the status.
inline constexpr StringLiteral kFinishFunction = "call.finish";
/// Gives the string with some number, from strings that lie end to end.
inline constexpr StringLiteral kFindSiteFunction = "call.site";

/// Whether the function needs the record, after the arguments that it is called
/// with until `returnErrors` has run.
inline bool needsRecord(StringRef name) {
  return llvm::is_contained({kAllocateFunction, kAdoptFunction, kClaimFunction},
                            name);
}
/// @}

/// Defines those functions. Being IR, they leave compiled code with no library
/// of ours to link.
void addRecordFunctions(SymbolTable &symbols);

/// Lowers the ops that allocate, retain and release to calls of them.
void populateRecordPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LLVM_CALLRECORD_H
