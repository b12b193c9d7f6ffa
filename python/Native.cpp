//===- Native.cpp - The run-time C API, for Python ------------------------===//
//
// nsa_mlir._native. Its types are in _native.pyi.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/CAPI/Runtime.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>

namespace nb = nanobind;

namespace {
using Argument = nb::ndarray<nb::ro>;
using Result = nb::ndarray<nb::array_api>;

struct Parameter {
  DLDataType type;
  bool isDonated;
};

/// Frees a result. Its memory may be that of a donated argument.
struct ResultOwner {
  std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor *)> tensor;
  std::vector<Argument> donated;
};

/// One compiled function.
class Executable {
public:
  Executable(const nb::bytes &source, const std::string &sourceName,
             const std::string &function, unsigned threads,
             const nb::bytes &cacheDirectory, uint64_t maxCacheBytes);

  std::vector<Result> call(const nb::list &arguments,
                           const std::vector<size_t> &bfloat16Bits) const;

  std::vector<Parameter> parameters;

private:
  std::unique_ptr<NSAExecutable, void (*)(NSAExecutable *)> code{
      nullptr, nsaExecutableDestroy};
  size_t numResults = 0;
};
} // namespace

/// A message may quote any bytes of a source.
static nb::str decode(const std::string &text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}

[[noreturn]] static void raiseError(const std::string &message) {
  nb::object error = nb::module_::import_("nsa_mlir").attr("Error");
  PyErr_SetObject(error.ptr(), decode(message).ptr());
  throw nb::python_error();
}

static void check(NSAStatus *status) {
  std::unique_ptr<NSAStatus, void (*)(NSAStatus *)> owner(status,
                                                          nsaStatusDestroy);
  if (status)
    raiseError(nsaStatusGetMessage(status));
}

/// Calls a function of the C API while other Python threads run.
template <typename Function, typename... Arguments>
static void runUnlocked(Function function, Arguments... arguments) {
  check([&] {
    nb::gil_scoped_release unlocked;
    return function(arguments...);
  }());
}

Executable::Executable(const nb::bytes &source, const std::string &sourceName,
                       const std::string &function, unsigned threads,
                       const nb::bytes &cacheDirectory,
                       uint64_t maxCacheBytes) {
  NSACompileOptions options = {};
  options.sourceName = sourceName.c_str();
  options.function = function.c_str();
  options.threads = threads;
  NSAExecutable *compiled;
  runUnlocked(nsaExecutableCompileCached, source.c_str(), source.size(),
              &options, cacheDirectory.c_str(), maxCacheBytes, &compiled);
  code.reset(compiled);

  size_t numArguments;
  check(nsaExecutableGetArity(compiled, nullptr, &numArguments, &numResults));
  parameters.resize(numArguments);
  for (size_t position = 0; position < numArguments; ++position)
    check(nsaExecutableGetArgument(compiled, nullptr, position,
                                   &parameters[position].type,
                                   &parameters[position].isDonated));
}

static Argument importArray(nb::handle object, size_t position,
                            bool isDonated) {
  if (nb::ndarray<> writable; isDonated && nb::try_cast(object, writable))
    return Argument(writable);
  Argument array;
  if (!nb::try_cast(object, array))
    raiseError("argument " + std::to_string(position) +
               " is no array that DLPack can describe: its type is " +
               nb::inst_name(object).c_str());
  if (isDonated)
    raiseError("argument " + std::to_string(position) +
               " is donated, but it is read-only");
  return array;
}

static DLTensor describe(const Argument &array) {
  nb::dlpack::dtype type = array.dtype();
  return {const_cast<void *>(array.data()),
          {DLDeviceType(array.device_type()), array.device_id()},
          int(array.ndim()),
          {type.code, type.bits, type.lanes},
          const_cast<int64_t *>(array.shape_ptr()),
          const_cast<int64_t *>(array.stride_ptr()),
          /*byte_offset=*/0};
}

static Result view(const DLTensor &tensor, nb::handle owner) {
  std::vector<size_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  return {tensor.data,
          shape.size(),
          shape.data(),
          owner,
          tensor.strides,
          {tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes},
          nb::device::cpu::value};
}

std::vector<Result>
Executable::call(const nb::list &arguments,
                 const std::vector<size_t> &bfloat16Bits) const {
  std::vector<Argument> arrays, donated;
  std::vector<DLTensor> inputs;
  for (nb::handle argument : arguments) {
    const Parameter &parameter = parameters.at(inputs.size());
    if (nb::isinstance<nb::bytes>(argument)) {
      DLTensor &scalar = inputs.emplace_back();
      scalar.data = PyBytes_AsString(argument.ptr());
      scalar.device = {kDLCPU, 0};
      scalar.dtype = parameter.type;
      continue;
    }
    arrays.push_back(importArray(argument, inputs.size(), parameter.isDonated));
    inputs.push_back(describe(arrays.back()));
    if (parameter.isDonated)
      donated.push_back(arrays.back());
  }
  for (size_t position : bfloat16Bits)
    inputs.at(position).dtype.code = kDLBfloat;

  std::vector<DLManagedTensor *> outputs(numResults);
  runUnlocked(nsaExecutableCall, code.get(), nullptr, inputs.data(),
              inputs.size(), outputs.data(), outputs.size());
  std::vector<Result> results;
  for (DLManagedTensor *output : outputs) {
    nb::capsule owner(
        new ResultOwner{{output, output->deleter}, donated},
        [](void *dying) noexcept { delete static_cast<ResultOwner *>(dying); });
    results.push_back(view(output->dl_tensor, owner));
  }
  return results;
}

static void storeText(const char *text, size_t size, void *string) {
  static_cast<std::string *>(string)->assign(text, size);
}

NB_MODULE(_native, module) {
  // A program need not drop its compiled functions before it exits.
  nb::set_leak_warnings(false);

  module.attr("version") = NSA_VERSION;

  nb::class_<Executable>(module, "Executable")
      .def(nb::init<nb::bytes, std::string, std::string, unsigned, nb::bytes,
                    uint64_t>())
      .def("call", &Executable::call)
      .def_prop_ro("parameters", [](const Executable &self) {
        std::vector<std::tuple<uint8_t, uint8_t, bool>> described;
        described.reserve(self.parameters.size());
        for (auto [type, isDonated] : self.parameters)
          described.emplace_back(type.code, type.bits, isDonated);
        return described;
      });

  module.def("bfloat16_bits", [](nb::handle result) -> std::optional<Result> {
    auto array = nb::cast<Argument>(result);
    DLTensor tensor = describe(array);
    if (std::exchange(tensor.dtype.code, kDLUInt) != kDLBfloat)
      return std::nullopt;
    return view(tensor, result);
  });

  module.def("infer", [](const nb::bytes &source, const std::string &sourceName,
                         const std::string &types) {
    std::string text;
    runUnlocked(nsaSourceInfer, source.c_str(), source.size(),
                sourceName.c_str(), types.empty() ? nullptr : types.c_str(),
                storeText, &text);
    return decode(text);
  });

  module.def("sizes",
             [](const nb::bytes &source, const std::string &sourceName) {
               std::string text;
               runUnlocked(nsaSourceReportSizes, source.c_str(), source.size(),
                           sourceName.c_str(), storeText, &text);
               return decode(text);
             });
}
