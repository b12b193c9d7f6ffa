//===- AscendToCpp.h - From the ascend dialect to C++ -----------*- C++ -*-===//

#ifndef DIALECT_ASCEND_TARGET_ASCENDTOCPP_H
#define DIALECT_ASCEND_TARGET_ASCENDTOCPP_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::ascend {

/// Writes one C++17 file that needs only CANN's headers, with an
/// `NSAAscendEntry` for each public function. A failure is reported and writes
/// nothing. It loads a dialect, so it must not be called from a pass.
LogicalResult translateToCpp(ModuleOp module, raw_ostream &os);

/// The symbol of the entry of `function`: `nsa_ascend_` and its name. If that
/// is no C identifier, it is `nsa_ascendx_` and the name, with `_` and two hex
/// digits for each byte that is no letter or digit.
std::string getEntryName(StringRef function);

} // namespace mlir::ascend

#endif // DIALECT_ASCEND_TARGET_ASCENDTOCPP_H
