//===- Report.h - The sizes of a module, as formulas ------------*- C++ -*-===//

#ifndef DIALECT_NSA_SIZES_REPORT_H
#define DIALECT_NSA_SIZES_REPORT_H

#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::nsa {

/// The sizes of one function. Each string but a name or a location is a Python
/// expression of integers and the names of sizes.
struct FunctionSizes {
  /// Absent for an unknown rank, and empty for a scalar.
  using Shape = std::optional<std::vector<std::string>>;

  /// A size that follows from the values of arguments, not from their shapes.
  struct DataDependent {
    std::string name;
    /// Each is absent if there is none.
    std::optional<std::string> min, max;
    /// Where it first appears, as file:line:column.
    std::string location;
  };

  /// What computed tensors hold while one op runs.
  struct LiveBytes {
    std::string bytes;
    /// That of the op, as file:line:column.
    std::string location;
  };

  std::string name;
  std::vector<Shape> arguments, results;
  std::vector<DataDependent> dataDependent;
  /// What the sizes of the arguments must meet beyond `arguments`.
  std::vector<std::string> requirements;
  /// The most bytes that computed tensors hold at once, if that is known.
  std::optional<std::string> peakBytes;
  /// The most that `peakBytes` can be, in decimal digits, if it has a bound.
  std::optional<std::string> maxPeakBytes;
  /// The ops at which the peak may lie. `peakBytes` is the greatest of them.
  std::vector<LiveBytes> peakCandidates = {};
};

struct SizeReport {
  /// Prints for a person to read.
  void print(raw_ostream &os) const;
  void printJSON(raw_ostream &os) const;

  std::vector<FunctionSizes> functions;
};

/// Solves a copy of `module`, and describes its public functions. Faults in the
/// IR go to the context's diagnostic handler.
FailureOr<SizeReport> reportSizes(ModuleOp module);

} // namespace mlir::nsa

#endif // DIALECT_NSA_SIZES_REPORT_H
