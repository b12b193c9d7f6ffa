//===- Entries.cpp - The C entries of a public function -------------------===//

#include "Target/Ascend/Cpp/Entries.h"

#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/Ascend/Target/AscendToCpp.h"
#include "Target/Ascend/Cpp/Spelling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ascend;

/// It takes the function that runs the body, the start of an error, and the
/// four symbols.
static constexpr char kEntries[] = R"(
extern "C" int32_t {2}(
    aclrtStream stream, const NSATensor *arguments, NSATensor *results,
    NSAError *error) {{
  return runBlocking({0}, {1},
                     stream, arguments, results, error);
}

extern "C" int32_t {3}(
    NSAAscendCache **cache, const NSATensor *arguments, NSATensor *results,
    uint64_t *workspaceSize, NSAError *error) {{
  return runPlan({0}, {1},
                 cache, arguments, results, workspaceSize, error);
}

extern "C" int32_t {4}(
    NSAAscendCache *cache, aclrtStream stream, const NSATensor *arguments,
    const NSATensor *results, void *workspace, uint64_t workspaceSize,
    NSAError *error) {{
  return runEnqueue({0}, {1},
                    cache, stream, arguments, results, workspace,
                    workspaceSize, error);
}

extern "C" int32_t {5}(NSAAscendCache *cache, NSAError *error) {{
  return runRelease({1}, cache, error);
}
)";

std::string ascend::getEntryName(StringRef function) {
  return spellIdentifier("nsa_ascend", function);
}

/// What the entry passes to the body for argument `index`.
static std::string spellArgument(size_t index, Type type, bool isDonated) {
  auto tensor = dyn_cast<DeviceTensorType>(type);
  std::string arguments =
      "(stream, arguments, " + std::to_string(index) + ", " +
      getDataTypeName(tensor ? tensor.getElementType() : type).str();
  if (!tensor)
    return "getScalar<" + spellType(type) + ">" + arguments + ")";
  arguments += isDonated ? ", kDonatedTensor" : ", kTensor";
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

void ascend::printEntries(func::FuncOp function, raw_ostream &os) {
  StringRef name = function.getName();
  ArrayRef<Type> arguments = function.getArgumentTypes().drop_front();
  ArrayRef<Type> results = function.getResultTypes();
  std::string runner = spellIdentifier("run", name);
  os << "\n/// What the entries of " << spellString(name) << " run.\n";
  describeValues("arguments", arguments, os);
  describeValues("results", results, os);
  os << "static void " << runner
     << "(Stream &stream, const NSATensor *arguments) {\n"
     << "  const char *errorPrefix = stream.errorPrefix;\n";
  for (auto [index, type] : llvm::enumerate(arguments))
    os << "  " << spellType(type) << " argument" << index << " = "
       << spellArgument(index, type,
                        function.getArgAttr(index + 1, kDonatedAttrName) !=
                            nullptr)
       << ";\n";
  for (auto [index, type] : llvm::enumerate(results))
    os << "  " << spellType(type) << " result" << index << ";\n";

  os << "  " << spellBodyName(name) << "(stream";
  for (size_t index = 0; index < arguments.size(); ++index)
    os << ", std::move(argument" << index << ')';
  for (size_t index = 0; index < results.size(); ++index)
    os << ", result" << index;
  os << ");\n  stream.errorPrefix = errorPrefix;\n";

  SmallVector<std::string> tensors;
  for (auto [index, type] : llvm::enumerate(results)) {
    bool isScalar = !isa<DeviceTensorType>(type);
    tensors.push_back((isScalar ? "&uploaded" : "&result") +
                      std::to_string(index));
    if (isScalar)
      os << llvm::formatv("  Tensor uploaded{0} = view(uploadScalars<{1}>("
                          "stream, {2}, result{0}), 0);\n",
                          index, spellType(type), getDataTypeName(type));
  }
  os << "  stream.setResults({" << llvm::join(tensors, ", ") << "});\n}\n"
     << llvm::formatv(kEntries, runner, spellErrorPrefix(function.getLoc()),
                      getEntryName(name),
                      spellIdentifier("nsa_plan_ascend", name),
                      spellIdentifier("nsa_enqueue_ascend", name),
                      spellIdentifier("nsa_release_ascend", name));
}
