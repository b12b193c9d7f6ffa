//===- AscendToCpp.cpp - From the ascend dialect to C++ -------------------===//

#include "Dialect/Ascend/Target/AscendToCpp.h"

#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/Ascend/Cpp/EmitCStages.h"
#include "Target/Ascend/Cpp/Entries.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Target/Cpp/CppEmitter.h"

#include <set>

using namespace mlir;
using namespace mlir::ascend;

static constexpr StringLiteral kPrelude[] = {
#include "Prelude.inc"
};

/// The most elements of a splat that are spelt out.
static constexpr uint64_t kMaxSplatElements = 1 << 20;

static constexpr StringLiteral kConventionComment = R"(
// Each public function @f has four entries at the end of this file, whose rules
// are in Dialect/Ascend/Target/CallingConvention.h:
//
//   nsa_ascend_f          allocates its results and waits for the stream
//   nsa_plan_ascend_f     gives the results' sizes and the workspace's size
//   nsa_enqueue_ascend_f  only queues work, in memory that the caller brings
//   nsa_release_ascend_f  frees what those two keep between calls

)";

/// For what is harmless in generated code.
static constexpr StringLiteral kPragmas =
    R"(#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
)";

//===----------------------------------------------------------------------===//
// What can be translated
//===----------------------------------------------------------------------===//

static InFlightDiagnostic refuse(Operation *op) {
  return emitError(op->getLoc())
         << "'" << op->getName() << "' op cannot become Ascend host code: ";
}

/// Requires scalars and device tensors, the only values that C++ may copy.
static LogicalResult checkTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isa<DeviceTensorType>(type) && getDataTypeName(type).empty())
      return refuse(op) << "expected scalars and device tensors, but found "
                        << type;
  return success();
}

static LogicalResult checkFunction(func::FuncOp function) {
  ArrayRef<Type> arguments = function.getArgumentTypes();
  if (arguments.empty() || !isa<StreamType>(arguments.front()))
    return refuse(function) << "its first argument is no stream; run "
                               "nsa-opt --nsa-to-ascend-pipeline first";
  if (!function.getBody().hasOneBlock())
    return refuse(function) << "it has several blocks";
  return success(succeeded(checkTypes(function, arguments.drop_front())) &&
                 succeeded(checkTypes(function, function.getResultTypes())));
}

static LogicalResult checkOp(Operation *op, SymbolTable &symbols) {
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    DenseElementsAttr elements = getDenseElements(constant.getValue());
    if (!elements)
      return refuse(op) << "its elements are not dense, or not in the file";
    if (elements.isSplat() &&
        countElements(elements.getType()) > kMaxSplatElements)
      return refuse(op) << "it is a splat of more than " << kMaxSplatElements
                        << " elements; broadcast one element instead";
  }
  if (isa_and_present<AscendDialect>(op->getDialect()) &&
      !isa<ActivationOp>(op))
    return success();

  if (auto call = dyn_cast<func::CallOp>(op)) {
    if (symbols.lookup<func::FuncOp>(call.getCallee()).isExternal())
      return refuse(op) << call.getCalleeAttr() << " has no body";
    return success();
  }
  bool isHostCode = isa<func::ReturnOp, math::SqrtOp, nsa::CheckOp,
                        scf::ConditionOp, scf::ForOp, scf::IfOp,
                        scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp>(op) ||
                    isa_and_present<arith::ArithDialect>(op->getDialect());
  // EmitC has no pattern for these.
  if (!isHostCode ||
      isa<arith::AddUIExtendedOp, arith::BitcastOp, arith::MulSIExtendedOp,
          arith::MulUIExtendedOp, arith::RemFOp>(op))
    return refuse(op) << "it has no Ascend form";
  return success(succeeded(checkTypes(op, op->getOperandTypes())) &&
                 succeeded(checkTypes(op, op->getResultTypes())));
}

static LogicalResult checkModule(ModuleOp module) {
  SymbolTable symbols(module);
  bool isValid = true;
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function) {
      refuse(&op) << "expected only functions in the module";
      isValid = false;
    } else if (function.isExternal()) {
      continue;
    } else if (failed(checkFunction(function))) {
      isValid = false;
    } else {
      function.getBody().walk<WalkOrder::PreOrder>([&](Operation *inner) {
        if (succeeded(checkOp(inner, symbols)))
          return WalkResult::advance();
        isValid = false;
        return WalkResult::skip();
      });
    }
  }
  return success(isValid);
}

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

static void printHead(ModuleOp module, raw_ostream &os) {
  os << "// Host code for CANN";
  if (std::optional<nsa::Chip> chip = nsa::getTargetChip(module))
    os << " on " << stringifyChip(*chip);
  os << ", written by nsa-translate --ascend-to-cpp.\n//" << kConventionComment;

  std::set<StringRef> headers;
  module.walk([&](LaunchOpInterface op) { headers.insert(op.getHeader()); });
  for (StringRef header : headers) {
    // CANN gives this header the include guard of aclnn_add.h.
    if (header.ends_with("aclnn_fill_diagonal.h"))
      os << "#undef OP_API_INC_ADD_H_\n";
    os << "#include <" << header << ">\n";
  }
  os << '\n' << kPragmas;
  for (StringRef part : kPrelude)
    os << part;
  os << "\nnamespace nsa_ascend {\n\n";
}

static LogicalResult printBodies(ModuleOp source, raw_ostream &os) {
  OwningOpRef<ModuleOp> module = source.clone();
  for (auto function :
       llvm::make_early_inc_range(module->getOps<func::FuncOp>()))
    if (function.isExternal())
      function.erase();
  if (failed(convertToEmitC(*module)))
    return failure();

  // Declaring every function first allows calls in any order.
  auto functions = llvm::to_vector(module->getOps<emitc::FuncOp>());
  auto builder = OpBuilder::atBlockBegin(module->getBody());
  for (emitc::FuncOp function : functions)
    emitc::DeclareFuncOp::create(builder, function.getLoc(),
                                 function.getName());
  for (emitc::FuncOp function : functions) {
    if (failed(finishEmitC(function)))
      return failure();
    builder.setInsertionPoint(function);
    emitc::VerbatimOp::create(builder, function.getLoc(), /*blank line*/ "");
  }
  return emitc::translateToCpp(*module, os);
}

LogicalResult ascend::translateToCpp(ModuleOp module, raw_ostream &os) {
  std::string bodies;
  llvm::raw_string_ostream bodyStream(bodies);
  if (failed(checkModule(module)) || failed(printBodies(module, bodyStream)))
    return failure();

  printHead(module, os);
  os << bodies;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      printEntries(function, os);
  os << "\n} // namespace nsa_ascend\n\n#pragma GCC diagnostic pop\n";
  return success();
}
