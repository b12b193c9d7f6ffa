//===- Registration.h - Everything a host registers -------------*- C++ -*-===//
//
// The three calls that nsa-opt, the plugin and the C API are built on.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_REGISTRATION_H
#define DIALECT_NSA_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::nsa {

/// Adds the `nsa` and `ascend` dialects, and the upstream dialects and
/// interface implementations that our passes rely on.
void registerNSADialects(DialectRegistry &registry);

/// Makes our passes available by name. Further calls do nothing.
void registerNSAPasses();

/// Makes our pipelines available by name. Further calls do nothing.
void registerNSAPipelines();

} // namespace mlir::nsa

#endif // DIALECT_NSA_REGISTRATION_H
