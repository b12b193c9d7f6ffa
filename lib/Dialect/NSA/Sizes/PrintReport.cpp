//===- PrintReport.cpp - A report for a person, and as JSON ---------------===//

#include "Dialect/NSA/Sizes/Report.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::nsa;
namespace json = llvm::json;

static void printShapes(raw_ostream &os, StringRef title,
                        ArrayRef<FunctionSizes::Shape> shapes) {
  for (auto [number, shape] : llvm::enumerate(shapes)) {
    os << "  " << title << " " << number << ": ";
    if (shape)
      os << "[" << llvm::join(*shape, ", ") << "]\n";
    else
      os << "unknown rank\n";
  }
}

static void printPeak(raw_ostream &os, const FunctionSizes &function) {
  size_t numCandidates = function.peakCandidates.size();
  os << "  peak bytes: ";
  if (numCandidates > 1)
    os << "the greatest of " << numCandidates;
  else
    os << function.peakBytes.value_or("unknown");
  if (function.maxPeakBytes && function.maxPeakBytes != function.peakBytes)
    os << ", at most " << *function.maxPeakBytes;
  os << "\n";
  if (numCandidates > 1)
    for (const auto &[bytes, location] : function.peakCandidates)
      os << "    at " << location << ": " << bytes << "\n";
}

void SizeReport::print(raw_ostream &os) const {
  llvm::ListSeparator blankLine("\n");
  for (const FunctionSizes &function : functions) {
    os << blankLine << "@" << function.name << "\n";
    printShapes(os, "argument", function.arguments);
    printShapes(os, "result", function.results);
    for (const auto &[name, min, max, location] : function.dataDependent) {
      os << "  " << name << " depends on data, at " << location;
      if (min || max)
        os << ": " << (min ? *min + " <= " : "") << name
           << (max ? " <= " + *max : "");
      os << "\n";
    }
    for (const std::string &requirement : function.requirements)
      os << "  requires " << requirement << "\n";
    printPeak(os, function);
  }
}

/// A symbol or a file may have any bytes in its name.
static std::string toUTF8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static void writeFunction(json::OStream &out, const FunctionSizes &function) {
  // Each shape and each bound stays on one line.
  auto writeLine = [&](const json::Value &value) {
    out.rawValue([&](raw_ostream &os) { os << value; });
  };
  auto writeShapes = [&](StringRef key, ArrayRef<FunctionSizes::Shape> shapes) {
    out.attributeArray(key, [&] { llvm::for_each(shapes, writeLine); });
  };
  writeShapes("arguments", function.arguments);
  writeShapes("results", function.results);
  out.attributeObject("data_dependent", [&] {
    for (const FunctionSizes::DataDependent &size : function.dataDependent)
      out.attributeObject(size.name, [&] {
        out.attribute("min", size.min);
        out.attribute("max", size.max);
        out.attribute("location", toUTF8(size.location));
      });
  });
  out.attribute("requires", function.requirements);
  out.attributeObject("peak_bytes", [&] {
    out.attribute("formula", function.peakBytes);
    out.attributeBegin("max");
    out.rawValue(function.maxPeakBytes.value_or("null"));
    out.attributeEnd();
  });
}

void SizeReport::printJSON(raw_ostream &os) const {
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attributeObject("functions", [&] {
      for (const FunctionSizes &function : functions)
        out.attributeObject(toUTF8(function.name),
                            [&] { writeFunction(out, function); });
    });
  });
  os << "\n";
}
