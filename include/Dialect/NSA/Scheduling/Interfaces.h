//===- Interfaces.h - Tiling, bufferization and sharding --------*- C++ -*-===//

#ifndef DIALECT_NSA_SCHEDULING_INTERFACES_H
#define DIALECT_NSA_SCHEDULING_INTERFACES_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::nsa {

/// Gives the nsa operators `TilingInterface`, `BufferizableOpInterface` and
/// `ShardingInterface`. `registerNSADialects` calls this.
void registerSchedulingExternalModels(DialectRegistry &registry);

} // namespace mlir::nsa

#endif // DIALECT_NSA_SCHEDULING_INTERFACES_H
