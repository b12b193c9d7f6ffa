//===- Target.cpp - The processor that code is compiled for ---------------===//

#include "Target/CPU/JIT/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <mutex>

using namespace llvm;
using namespace mlir;

static Error checkProcessorName(const Target &target, const Triple &triple,
                                StringRef cpu) {
  std::unique_ptr<MCSubtargetInfo> info(
      target.createMCSubtargetInfo(triple, "", ""));
  SmallVector<StringRef> names;
  // LLVM ends the process when it meets a 32-bit processor in 64-bit mode.
  if (triple.isX86())
    X86::fillValidCPUArchList(names, triple.isArch64Bit());
  else
    for (const SubtargetSubTypeKV &processor :
         info->getAllProcessorDescriptions())
      names.push_back(processor.Key);
  if (is_contained(names, cpu))
    return Error::success();
  return createStringError("unknown CPU '" + cpu +
                           "'; the CPUs are: " + join(names, ", "));
}

static Error checkHostRuns(const TargetMachine &machine) {
  // Instructions that only an intrinsic selects. Virtual machines often hide
  // them.
  static constexpr StringLiteral kNeverGenerated[] = {
      "cldemote", "clflushopt", "clwb",     "clzero", "enqcmd",  "fsgsbase",
      "hreset",   "invpcid",    "kl",       "mwaitx", "pconfig", "pku",
      "ptwrite",  "rdpid",      "rdpru",    "rdrnd",  "rdseed",  "rtm",
      "sgx",      "shstk",      "tsxldtrk", "uintr",  "waitpkg", "wbnoinvd",
      "widekl",   "xsavec",     "xsaveopt", "xsaves"};
  StringMap<bool> host = sys::getHostCPUFeatures();
  SmallVector<StringRef> missing;
  for (const SubtargetFeatureKV &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (host.contains(feature.Key) && !host[feature.Key] &&
        !is_contained(kNeverGenerated, feature.Key))
      missing.push_back(feature.Key);
  if (missing.empty())
    return Error::success();
  return createStringError("this machine cannot run code for '" +
                           machine.getTargetCPU() + "': it lacks " +
                           join(missing, ", "));
}

Expected<std::unique_ptr<TargetMachine>> nsa::createTargetMachine(StringRef cpu,
                                                                  CodeUse use) {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
  });

  Triple triple(sys::getProcessTriple());
  std::string problem;
  const Target *target = TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return createStringError(problem);

  SubtargetFeatures features;
  if (cpu.empty()) {
    for (const auto &[name, present] : sys::getHostCPUFeatures())
      features.AddFeature(name, present);
  } else if (Error error = checkProcessorName(*target, triple, cpu)) {
    return error;
  }

  // The JIT may put code and constants far apart, so it keeps its default: the
  // large code model, with absolute addresses.
  bool isJIT = use == CodeUse::RunHere;
  std::unique_ptr<TargetMachine> machine(target->createTargetMachine(
      triple, cpu.empty() ? sys::getHostCPUName() : cpu, features.getString(),
      TargetOptions(), isJIT ? std::nullopt : std::optional(Reloc::PIC_),
      /*CM=*/std::nullopt, CodeGenOptLevel::Default, isJIT));
  if (isJIT && !cpu.empty())
    if (Error error = checkHostRuns(*machine))
      return error;
  return machine;
}
