//===- Signature.cpp - The function that a caller sees --------------------===//

#include "Target/CPU/JIT/Signature.h"

#include "Dialect/NSA/Transforms/Passes.h"
#include "Target/CPU/Buffers/Donation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nsa;
using llvm::createStringError;

bool Parameter::acceptsShape(ArrayRef<int64_t> actual) const {
  return !shape || succeeded(verifyCompatibleShape(*shape, actual));
}

static llvm::Expected<ElementType> getElementType(Type type,
                                                  const Twine &role) {
  auto tensor = dyn_cast<TensorType>(type);
  if (std::optional<ElementType> element = ElementType::parse(
          debugString(tensor ? tensor.getElementType() : type)))
    return *element;
  return createStringError(role + " has the type " + debugString(type) +
                           ", but a caller can pass only tensors and scalars "
                           "of " +
                           ElementType::listNames());
}

llvm::Expected<Signature> Signature::get(ModuleOp module, StringRef function) {
  auto op = module.lookupSymbol<func::FuncOp>(function);
  FunctionType type = op.getFunctionType();
  Signature signature;
  signature.name = function;
  for (auto [position, input] : llvm::enumerate(type.getInputs())) {
    auto element = getElementType(input, "argument " + Twine(position) +
                                             " of @" + function);
    if (!element)
      return element.takeError();
    Parameter parameter{debugString(input), *element, std::nullopt,
                        isDonated(op, position)};
    if (auto ranked = dyn_cast<RankedTensorType>(input))
      parameter.shape.emplace(ranked.getShape());
    else if (!isa<UnrankedTensorType>(input))
      parameter.shape.emplace();
    signature.parameters.push_back(std::move(parameter));
  }
  for (auto [position, result] : llvm::enumerate(type.getResults())) {
    auto element = getElementType(result, "result " + Twine(position) +
                                              " of @" + function);
    if (!element)
      return element.takeError();
    signature.results.push_back(*element);
  }
  return signature;
}

std::string Signature::describeMismatch(size_t position,
                                        const Twine &found) const {
  return ("argument " + Twine(position) + " of @" + name + " must be " +
          parameters[position].spelling + ", but " + found)
      .str();
}

SmallVector<StringRef> nsa::getPublicFunctions(ModuleOp module) {
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      names.push_back(function.getName());
  return names;
}

llvm::Error
nsa::createMissingFunctionError(StringRef name,
                                ArrayRef<StringRef> publicFunctions) {
  return createStringError(
      "the module has no function @" + name +
      (publicFunctions.empty()
           ? ", and no public function at all"
           : "; choose one of @" + llvm::join(publicFunctions, ", @")));
}

static llvm::Expected<func::FuncOp> findFunction(ModuleOp module,
                                                 StringRef name) {
  SmallVector<StringRef> names = getPublicFunctions(module);
  StringRef wanted = name;
  if (name.empty())
    wanted = names.size() == 1 && !module.lookupSymbol("main") ? names.front()
                                                               : "main";
  auto function = module.lookupSymbol<func::FuncOp>(wanted);
  if (function && function.isExternal())
    return createStringError("@" + wanted + " has no body");
  if (function)
    return function;
  return createMissingFunctionError(wanted, names);
}

llvm::Expected<Signature> nsa::isolateFunction(ModuleOp module,
                                               StringRef name) {
  name.consume_front("@");
  llvm::Expected<func::FuncOp> found = findFunction(module, name);
  if (!found)
    return found.takeError();
  func::FuncOp entry = *found;

  // Calls inside the module may pass other shapes, so they keep the original.
  if (!SymbolTable::symbolKnownUseEmpty(entry, module)) {
    SymbolTable symbols(module);
    StringAttr entryName = entry.getSymNameAttr();
    if (failed(symbols.renameToUnique(entry, {&symbols})))
      return createStringError("cannot find all uses of @" +
                               entryName.getValue());
    entry = entry.clone();
    entry.setSymNameAttr(entryName);
    symbols.insert(entry);
  }
  for (auto function : module.getOps<func::FuncOp>())
    function.setPrivate();
  entry.setPublic();

  PassManager passManager(module.getContext());
  passManager.addPass(createSymbolDCEPass());
  if (failed(passManager.run(module)))
    return createStringError("cannot tell which functions @" + entry.getName() +
                             " uses");
  return Signature::get(module, entry.getName());
}

llvm::Error nsa::specializeFunction(ModuleOp module, StringRef function,
                                    ArrayRef<ValueType> arguments) {
  auto entry = module.lookupSymbol<func::FuncOp>(function);
  SmallVector<Type> types(entry.getArgumentTypes());
  for (auto [type, argument] : llvm::zip_equal(types, arguments))
    if (auto tensor = dyn_cast<TensorType>(type))
      type = tensor.clone(argument.shape);
  module.getContext()->getOrLoadDialect("tensor");
  if (failed(refineArguments(entry, types)))
    return createStringError("cannot specialize @" + function);
  return llvm::Error::success();
}

// UBSan would look for the callee's type in the bytes before it, which are
// unmapped when the JIT puts the entry at the start of a page.
#ifdef __clang__
[[clang::no_sanitize("function")]]
#endif
llvm::Error nsa::callEntry(NSAEntry *entry, const NSATensor *arguments,
                           NSATensor *results) {
  NSAError error;
  if (entry(arguments, results, &error) == 0)
    return llvm::Error::success();
  return createStringError(Twine(error.message));
}

NSATensor nsa::describeTensor(const void *data, ArrayRef<int64_t> shape) {
  assert(shape.size() <= NSA_MAX_RANK && "rank too high");
  NSATensor tensor{const_cast<void *>(data), int64_t(shape.size()), {}};
  llvm::copy(shape, tensor.sizes);
  return tensor;
}
