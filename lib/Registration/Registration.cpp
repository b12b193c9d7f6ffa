//===- Registration.cpp - Everything a host registers ---------------------===//

#include "Dialect/NSA/Registration.h"

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/IR/AscendDialect.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/Conversion/Passes.h"
#include "Dialect/NSA/IR/NSADialect.h"
#include "Dialect/NSA/Scheduling/Interfaces.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "Target/CPU/IR/CPUOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectRegistry.h"

#include <mutex>

using namespace mlir;

void nsa::registerNSADialects(DialectRegistry &registry) {
  registry.insert<NSADialect, ascend::AscendDialect, cpu::CPUDialect>();
  // What the pipelines take beside nsa ops.
  registry
      .insert<arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
              index::IndexDialect, linalg::LinalgDialect, math::MathDialect,
              scf::SCFDialect, tensor::TensorDialect, tosa::TosaDialect>();
  func::registerInlinerExtension(registry);
  registerSchedulingExternalModels(registry);
}

void nsa::registerNSAPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerNSAToAscendPasses();
    registerNSATransformsPasses();
    registerNSAConversionPasses();
    registerNSACPUPasses();
  });
}

void nsa::registerNSAPipelines() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerNSAToLLVMPipeline();
    registerNSAToAscendPipeline();
  });
}
