//===- AscendToCpp.cpp - From the ascend dialect to C++ -------------------===//

#include "Dialect/Ascend/Target/AscendToCpp.h"

#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/Ascend/Cpp/EmitCStages.h"
#include "Target/Ascend/Cpp/Spelling.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Target/Cpp/CppEmitter.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace mlir::ascend;

static constexpr char kPrelude[] =
#include "Prelude.inc"
    ;

/// The most elements of a splat that are spelt out.
static constexpr uint64_t kMaxSplatElements = 1 << 20;

static constexpr StringLiteral kConventionComment = R"(
// Each entry at the end of this file takes a stream of the calling thread's
// device, and its arguments as dense row-major tensors in device memory that is
// aligned to 32 bytes. A scalar is a tensor of rank 0. The entry changes no
// argument, and returns once the stream has done all its work.
//
// It returns 0 after filling in `results`. Each result's `data` is a separate
// block for the caller to pass to aclrtFree, or null if the result is empty.
// After a failed check or CANN call it returns 1, has released all it created
// and has written `error`.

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

std::string ascend::getEntryName(StringRef function) {
  return spellIdentifier("nsa_ascend", function);
}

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
  if (isa_and_present<AscendDialect>(op->getDialect()))
    return success();

  if (auto call = dyn_cast<func::CallOp>(op)) {
    if (symbols.lookup<func::FuncOp>(call.getCallee()).isExternal())
      return refuse(op) << call.getCalleeAttr() << " has no body";
    return success();
  }
  bool isHostCode =
      isa<func::ReturnOp, nsa::CheckOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
          scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp>(op) ||
      isa_and_present<arith::ArithDialect>(op->getDialect());
  // EmitC has no pattern for these.
  if (!isHostCode ||
      isa<arith::AddUIExtendedOp, arith::BitcastOp, arith::MulSIExtendedOp,
          arith::MulUIExtendedOp, arith::RemFOp>(op))
    return refuse(op) << "it has no Ascend form";

  auto isHalf = [](Type type) { return type.isF16() || type.isBF16(); };
  if (isa<arith::ArithDialect>(op->getDialect()) &&
      !isa<arith::ConstantOp, arith::SelectOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isHalf) ||
       llvm::any_of(op->getResultTypes(), isHalf)))
    return refuse(op) << "the host does not compute with f16 or bf16";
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
// Entries
//===----------------------------------------------------------------------===//

/// What the entry passes to the body for argument `index`.
static std::string spellArgument(size_t index, Type type) {
  auto tensor = dyn_cast<DeviceTensorType>(type);
  std::string arguments =
      "(stream, arguments, " + std::to_string(index) + ", " +
      getDataTypeName(tensor ? tensor.getElementType() : type).str();
  if (!tensor)
    return "getScalar<" + spellType(type) + ">" + arguments + ")";
  if (TensorType contents = tensor.getContents(); contents.hasRank()) {
    auto spellSize = [](int64_t size) {
      return ShapedType::isStatic(size) ? std::to_string(size) : "kDynamic";
    };
    arguments +=
        ", {" +
        llvm::join(llvm::map_range(contents.getShape(), spellSize), ", ") + "}";
  }
  return "getArgument" + arguments + ")";
}

static void describeValues(StringRef name, TypeRange types, raw_ostream &os) {
  for (auto [index, type] : llvm::enumerate(types)) {
    auto tensor = dyn_cast<DeviceTensorType>(type);
    os << "///   " << name << '[' << index
       << "]: " << (tensor ? tensor.getContents() : type) << '\n';
  }
}

static void printEntry(func::FuncOp function, raw_ostream &os) {
  ArrayRef<Type> arguments = function.getArgumentTypes().drop_front();
  ArrayRef<Type> results = function.getResultTypes();
  std::string location = spellErrorPrefix(function.getLoc());
  os << "\n/// The entry of " << spellString(function.getName()) << ".\n";
  describeValues("arguments", arguments, os);
  describeValues("results", results, os);
  os << "extern \"C\" int32_t " << getEntryName(function.getName())
     << "(\n    aclrtStream handle, const NSATensor *arguments, "
        "NSATensor *results,\n    NSAError *error) {\n"
     << "  const char *errorPrefix = " << location << ";\n"
     << "  return runEntry(handle, errorPrefix, error, [&](Stream &stream) {\n";
  for (auto [index, type] : llvm::enumerate(arguments))
    os << "    " << spellType(type) << " argument" << index << " = "
       << spellArgument(index, type) << ";\n";
  for (auto [index, type] : llvm::enumerate(results))
    os << "    " << spellType(type) << " result" << index << ";\n";

  os << "    " << spellBodyName(function.getName()) << "(stream";
  for (size_t index = 0; index < arguments.size(); ++index)
    os << ", argument" << index;
  for (size_t index = 0; index < results.size(); ++index)
    os << ", result" << index;
  os << ");\n    stream.errorPrefix = errorPrefix;\n";

  SmallVector<std::string> tensors;
  for (auto [index, type] : llvm::enumerate(results)) {
    bool isScalar = !isa<DeviceTensorType>(type);
    tensors.push_back((isScalar ? "&uploaded" : "&result") +
                      std::to_string(index));
    if (isScalar)
      os << "    Tensor uploaded" << index << " = upload(stream, &result"
         << index << ", " << getDataTypeName(type) << ");\n";
  }
  os << "    setResults(stream, results, {" << llvm::join(tensors, ", ")
     << "});\n  });\n}\n";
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
  for (StringRef header : headers)
    os << "#include <" << header << ">\n";
  os << '\n' << kPragmas << kPrelude << "\nnamespace nsa_ascend {\n\n";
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
      printEntry(function, os);
  os << "\n} // namespace nsa_ascend\n\n#pragma GCC diagnostic pop\n";
  return success();
}
