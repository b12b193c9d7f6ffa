//===- CopyOnWrite.cpp - Buffers that are shared until written ------------===//

#include "Target/CPU/Buffers/CopyOnWrite.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Tensors/KernelGroup.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

SmallVector<func::FuncOp> nsa::findDirectors(ModuleOp module) {
  SetVector<Operation *> analyzed;
  for (auto function : module.getOps<func::FuncOp>()) {
    WalkResult result = function.getBody().walk([](Operation *op) {
      return onlyPassesTensors(op) ? WalkResult::advance()
                                   : WalkResult::interrupt();
    });
    if (function.isExternal() || result.wasInterrupted())
      analyzed.insert(function);
  }
  SymbolTable symbols(module);
  for (size_t next = 0; next < analyzed.size(); ++next)
    analyzed[next]->walk([&](func::CallOp call) {
      analyzed.insert(symbols.lookup(call.getCallee()));
    });
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [&](func::FuncOp function) { return !analyzed.contains(function); });
}

static Type getBufferType(Type type) {
  if (auto ranked = dyn_cast<RankedTensorType>(type))
    return MemRefType::get(ranked.getShape(), ranked.getElementType());
  if (auto unranked = dyn_cast<UnrankedTensorType>(type))
    return UnrankedMemRefType::get(unranked.getElementType(), Attribute());
  return type;
}

namespace {
class DirectorBufferizer {
public:
  explicit DirectorBufferizer(ModuleOp module) : symbols(module) {}

  void run(func::FuncOp function);

private:
  /// What takes the place of `op`, whose operands are buffers by now, or null.
  Value buildReplacement(CodeBuilder &b, Operation *op, Type type);
  StringAttr getGlobal(CodeBuilder &b, MemRefType type, Attribute elements);

  SymbolTable symbols;
  DenseMap<Attribute, StringAttr> globals;
};
} // namespace

StringAttr DirectorBufferizer::getGlobal(CodeBuilder &b, MemRefType type,
                                         Attribute elements) {
  StringAttr &name = globals[elements];
  if (name)
    return name;
  OpBuilder detached(b.getContext());
  return name = symbols.insert(memref::GlobalOp::create(
             detached, b.getLoc(), ("constant." + Twine(globals.size())).str(),
             b.getStringAttr("private"), type, elements, /*constant=*/true,
             /*alignment=*/b.getI64IntegerAttr(64)));
}

Value DirectorBufferizer::buildReplacement(CodeBuilder &b, Operation *op,
                                           Type type) {
  ValueRange operands = op->getOperands();
  auto buffer = dyn_cast<MemRefType>(type);
  if (auto constant = dyn_cast<arith::ConstantOp>(op); constant && buffer)
    return memref::GetGlobalOp::create(
        b, type, getGlobal(b, buffer, constant.getValue()));
  if (isa<tensor::CastOp>(op))
    return operands[0].getType() == type
               ? operands[0]
               : memref::CastOp::create(b, type, operands[0]);
  if (isa<tensor::DimOp>(op))
    return memref::DimOp::create(b, operands[0], operands[1]);
  if (isa<tensor::EmptyOp>(op))
    return memref::AllocOp::create(b, buffer, operands);
  if (isa<tensor::ExtractOp>(op))
    return memref::LoadOp::create(b, operands[0], operands.drop_front());
  if (isa<tensor::RankOp>(op))
    return memref::RankOp::create(b, operands[0]);
  return nullptr;
}

void DirectorBufferizer::run(func::FuncOp function) {
  auto retype = [](ValueRange values) {
    for (Value value : values)
      value.setType(getBufferType(value.getType()));
  };
  function.walk([&](Block *block) { retype(block->getArguments()); });
  function.getBody().walk([&](Operation *op) { retype(op->getResults()); });
  function.setType(FunctionType::get(
      function.getContext(), function.getBody().getArgumentTypes(),
      llvm::map_to_vector(function.getResultTypes(), getBufferType)));

  function.getBody().walk([&](Operation *op) {
    CodeBuilder b(op);
    if (op->getNumResults() != 1)
      return;
    if (Value value = buildReplacement(b, op, op->getResult(0).getType())) {
      op->getResult(0).replaceAllUsesWith(value);
      op->erase();
    }
  });
}

void nsa::bufferizeDirectors(ModuleOp module,
                             ArrayRef<func::FuncOp> directors) {
  DirectorBufferizer bufferizer(module);
  for (func::FuncOp function : directors)
    bufferizer.run(function);
}

void nsa::copyUnlessUnique(BlockArgument argument) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
  CodeBuilder b(&argument.getOwner()->front());
  auto copy = [&]() -> Values {
    Value buffer = memref::AllocOp::create(
        b, memref::getMixedSizes(b, b.getLoc(), argument),
        cast<MemRefType>(argument.getType()).getElementType());
    memref::CopyOp::create(b, argument, buffer);
    return {buffer};
  };
  Value isUnique = cpu::IsUniqueOp::create(b, argument);
  Value own =
      b.choose(isUnique, [&] { return Values{argument}; }, copy).front();
  for (OpOperand *use : uses)
    use->set(own);
}
