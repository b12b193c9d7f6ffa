//===- EmitLaunch.cpp - The C++ of an aclnn call --------------------------===//

#include "Dialect/Ascend/IR/AscendOps.h"
#include "Target/Ascend/Cpp/EmitCStages.h"
#include "Target/Ascend/Cpp/Spelling.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ascend;

static std::string spellFixedArgument(Attribute argument) {
  auto describe = [](Attribute number) {
    return "launch.describe(" + spellScalar(cast<TypedAttr>(number)) + ")";
  };
  return TypeSwitch<Attribute, std::string>(argument)
      .Case([](StringAttr text) {
        return "const_cast<char *>(" + spellString(text) + ")";
      })
      .Case([](TypeAttr type) { return getDataTypeName(type.getValue()); })
      .Case([](UnitAttr) { return "nullptr"; })
      .Case([&](ArrayAttr scalar) { return describe(scalar[0]); })
      .Case<FloatAttr>(describe)
      .Default([](Attribute number) {
        return spellScalar(cast<TypedAttr>(number));
      });
}

namespace {
struct EmitLaunch final : OpInterfaceConversionPattern<LaunchOpInterface> {
  using OpInterfaceConversionPattern::OpInterfaceConversionPattern;

  LogicalResult
  matchAndRewrite(LaunchOpInterface op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Value> values = {operands.front()};
    for (auto [operand, type] : llvm::zip(operands, op->getOperandTypes()))
      if (isa<DeviceTensorType>(type))
        values.push_back(operand);
    std::string tensors =
        llvm::join(SmallVector<StringRef>(values.size() - 1, "&{}"), ", ");

    std::string arguments;
    for (OpFoldResult argument : op.getEntryArguments()) {
      arguments += "        ";
      if (auto value = dyn_cast<Value>(argument)) {
        values.push_back(rewriter.getRemappedValue(value));
        arguments += value.getType().isIntOrIndexOrFloat()
                         ? "{}"
                         : "launch.describe({})";
      } else {
        arguments += spellFixedArgument(cast<Attribute>(argument));
      }
      arguments += ",\n";
    }
    std::string entry = op.getEntryName().str();
    rewriter.replaceOpWithNewOp<emitc::VerbatimOp>(
        op,
        "if (Launch launch({}, " + spellString(entry) +
            "); launch.isNeeded({{" + tensors + "}) &&\n    launch.plan(" +
            entry + "GetWorkspaceSize(\n" + arguments +
            "        &launch.workspaceSize, &launch.executor)))\n  "
            "launch.run(" +
            entry +
            "(\n      launch.workspace, launch.workspaceSize, launch.executor, "
            "launch.stream));",
        values);
    return success();
  }
};
} // namespace

void ascend::populateLaunchToEmitCPattern(const TypeConverter &converter,
                                          RewritePatternSet &patterns) {
  patterns.add<EmitLaunch>(converter, patterns.getContext());
}
