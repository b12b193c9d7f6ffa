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
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectRegistry.h"

#include <mutex>

using namespace mlir;

void nsa::registerNSADialects(DialectRegistry &registry) {
  registry.insert<NSADialect, ascend::AscendDialect, cpu::CPUDialect,
                  func::FuncDialect>();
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
