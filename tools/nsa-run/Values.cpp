//===- Values.cpp - The values that a command line names ------------------===//

#include "nsa-run/Values.h"

#include "nsa-run/InlineValue.h"
#include "nsa-run/Npy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::nsa;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static bool namesFile(StringRef value) {
  return value.ends_with_insensitive(".npy") || llvm::sys::fs::exists(value);
}

/// A value as messages show it.
static std::string quote(StringRef value) {
  constexpr size_t kLongest = 60;
  if (value.size() > kLongest && !namesFile(value))
    return ("'" + value.take_front(kLongest) + "...'").str();
  return ("'" + value + "'").str();
}

static std::string describeCount(size_t number, StringRef noun) {
  return (Twine(number) + " " + noun + (number == 1 ? "" : "s")).str();
}

static Error explain(const Twine &context, Error cause) {
  return createStringError(context + ": " + toString(std::move(cause)));
}

static Expected<Tensor> readValue(StringRef value, size_t position) {
  if (namesFile(value))
    return readNpy(value);
  if (value.contains('='))
    return parseInlineValue(value, /*seed=*/position);
  return createStringError("it is neither a file nor a value such as "
                           "2x3xf32=1,2,3,4,5,6, 2x3xf32=0.5 or "
                           "2x3xf32=random");
}

Error nsa::checkValueCounts(const Signature &signature,
                            const RunOptions &options) {
  size_t wanted = signature.parameters.size(), given = options.inputs.size();
  if (given != wanted)
    return createStringError(
        "@" + signature.name + " takes " + describeCount(wanted, "argument") +
        ", but got " + describeCount(given, "input") + ": " +
        (given < wanted
             ? "there is no --input for argument " + Twine(given) + ", " +
                   signature.parameters[given].spelling
             : quote(options.inputs[wanted]) + Twine(" is one too many")));

  for (auto [flag, size] : {std::pair("--output", options.outputs.size()),
                            std::pair("--expect", options.expected.size())})
    if (size && size != signature.results.size())
      return createStringError(
          "@" + signature.name + " has " +
          describeCount(signature.results.size(), "result") + ", but got " +
          Twine(size) + " " + flag + "; give one for each result, or none");
  return Error::success();
}

static Error checkArgument(const Signature &signature, size_t position,
                           const ValueType &type, const RunOptions &options) {
  const Parameter &parameter = signature.parameters[position];
  std::string mismatch = signature.describeMismatch(
      position, quote(options.inputs[position]) + " is " + type.str());
  if (!parameter.acceptsShape(type.shape))
    return createStringError(mismatch);
  if (type.element == parameter.element)
    return Error::success();
  // Such a file most likely holds bits, which --cast would take for numbers.
  if (parameter.element.kind == ElementType::BFloat &&
      !type.element.isFloat() && type.element.bytes == 2)
    return createStringError(mismatch +
                             "; bits are never reinterpreted: if these are "
                             "bf16 bits, save array.view('V2'), and otherwise "
                             "save floats and pass --cast");
  if (!options.cast)
    return createStringError(mismatch + "; pass --cast to convert its values");
  return Error::success();
}

static Expected<Tensor> readArgument(const Signature &signature,
                                     size_t position,
                                     const RunOptions &options) {
  const Parameter &parameter = signature.parameters[position];
  StringRef value = options.inputs[position];
  std::string subject = (quote(value) + " for argument " + Twine(position) +
                         " of @" + signature.name + ", " + parameter.spelling)
                            .str();
  Expected<Tensor> tensor = readValue(value, position);
  if (!tensor)
    return explain("cannot read " + subject, tensor.takeError());
  if (Error error =
          checkArgument(signature, position, tensor->getType(), options))
    return error;
  if (tensor->getElement() != parameter.element)
    tensor = tensor->cast(parameter.element);
  if (!tensor)
    return explain("cannot convert " + subject, tensor.takeError());
  return tensor;
}

Expected<std::vector<Tensor>> nsa::readArguments(const Signature &signature,
                                                 const RunOptions &options) {
  std::vector<Tensor> arguments;
  for (size_t position = 0; position < options.inputs.size(); ++position) {
    Expected<Tensor> tensor = readArgument(signature, position, options);
    if (!tensor)
      return tensor.takeError();
    arguments.push_back(std::move(*tensor));
  }
  return arguments;
}

Expected<std::vector<ValueType>>
nsa::readArgumentTypes(const Signature &signature, const RunOptions &options) {
  std::vector<ValueType> types;
  for (auto [position, value] : llvm::enumerate(options.inputs)) {
    if (namesFile(value)) {
      Expected<Tensor> tensor = readArgument(signature, position, options);
      if (!tensor)
        return tensor.takeError();
      types.push_back(tensor->getType());
      continue;
    }
    Expected<ValueType> type =
        parseValueType(StringRef(value).split('=').first);
    if (!type)
      return explain("cannot read " + quote(value), type.takeError());
    if (Error error = checkArgument(signature, position, *type, options))
      return error;
    types.push_back(*type);
  }
  return types;
}

Error nsa::checkResults(ArrayRef<Tensor> results, const RunOptions &options) {
  Error errors = Error::success();
  for (auto [position, value] : llvm::enumerate(options.expected)) {
    Expected<Tensor> expected = readValue(value, position);
    if (!expected)
      return joinErrors(std::move(errors),
                        explain("cannot read " + quote(value) +
                                    " to compare with result " +
                                    Twine(position),
                                expected.takeError()));
    if (Error error =
            compareTensors(results[position], *expected, options.tolerance))
      errors = joinErrors(std::move(errors),
                          explain("result " + Twine(position) +
                                      " does not match " + quote(value),
                                  std::move(error)));
  }
  return errors;
}

Expected<std::vector<std::unique_ptr<OutputFile>>>
nsa::writeResults(ArrayRef<Tensor> results, const RunOptions &options) {
  std::vector<std::unique_ptr<OutputFile>> files;
  for (auto [path, result] : llvm::zip(options.outputs, results)) {
    if (Error error = OutputFile::open(path).moveInto(files.emplace_back()))
      return error;
    writeNpy(result, files.back()->os());
    if (Error error = files.back()->close())
      return error;
  }
  return files;
}
