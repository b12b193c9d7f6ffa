//===- fail-each-call.cpp - A host whose CANN calls fail in turn ----------===//
//
// Usage: fail-each-call LIBRARY [STEP]
//
// The library has the entries of @main of failures.mlir, or of a function like
// it. Every STEP-th call is made to fail, unless NSA_TEST_ALL asks for each.
// The names of those calls are printed.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ascend/Target/CallingConvention.h"

#include <acl/acl.h>
#include <nsa_stand_in.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <set>
#include <string>
#include <vector>

static NSAError error;

static void expect(bool condition, const char *what) {
  if (condition)
    return;
  std::printf("expected %s; the entry said: %s\n", what, error.message);
  std::exit(1);
}

template <typename T>
static NSATensor upload(const std::vector<T> &elements,
                        const std::vector<int64_t> &sizes) {
  NSATensor tensor = {nullptr, static_cast<int64_t>(sizes.size()), {}};
  std::copy_n(sizes.begin(), sizes.size(), tensor.sizes);
  size_t bytes = elements.size() * sizeof(T);
  aclrtMalloc(&tensor.data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(tensor.data, bytes, elements.data(), bytes,
              ACL_MEMCPY_HOST_TO_DEVICE);
  return tensor;
}

static void testBadArguments(NSAAscendEntry *entry) {
  NSATensor x = upload(std::vector<uint16_t>(16), {1, 1, 16});
  auto expectError = [&](NSATensor argument, const char *text) {
    expect(entry(nullptr, &argument, nullptr, &error) == 1 &&
               std::strstr(error.message, text),
           text);
  };
  expectError({x.data, 2, {1, 16}},
              "argument 0 to have rank 3, but found rank 2");
  expectError({x.data, 3, {1, 2, 8}},
              "dimension 1 of argument 0 to be 1, but found 2");
  expectError({x.data, 3, {-1, 1, 16}},
              "argument 0 has a rank or a size out of range");
  expectError({static_cast<char *>(x.data) + 2, 3, {1, 1, 16}},
              "aligned to 64 bytes");
  aclrtFree(x.data);
}

template <typename Function>
static Function *findEntry(void *library, const char *symbol) {
  void *address = dlsym(library, symbol);
  expect(address, symbol);
  return reinterpret_cast<Function *>(address);
}

namespace {
/// The memory of one call, which the stand-in refuses to free while any work is
/// still queued.
struct Call {
  Call() { aclrtCreateStream(&stream); }
  Call(const Call &) = delete;
  ~Call() {
    for (void *block : blocks)
      aclrtFree(block);
    aclrtDestroyStream(stream);
  }

  NSATensor keep(NSATensor tensor) {
    if (tensor.data)
      blocks.push_back(tensor.data);
    return tensor;
  }
  void *allocate(size_t bytes) {
    aclrtMalloc(&blocks.emplace_back(), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return blocks.back();
  }

  aclrtStream stream = nullptr;
  NSATensor results[4] = {};
  std::vector<void *> blocks;
};
} // namespace

constexpr uint16_t kOne = 0x3c00;
static std::vector<int32_t> lens = {32, 8, 32};
static std::vector<int64_t> steps = {2};

static NSATensor uploadTokens() {
  return upload(std::vector<uint16_t>(size_t{80} * 16, kOne), {80, 1, 16});
}

/// Gives the call that failed in `enter`, the `n`-th, or null if it made fewer.
template <typename Enter>
static const char *failCall(int64_t n, Enter enter) {
  nsaStandInFailCall(n);
  int32_t status = enter();
  nsaStandInFailCall(0);
  const char *failedCall = nsaStandInGetFailedCall();
  expect(status == (failedCall ? 1 : 0), "status 1 just after a failure");
  if (failedCall) {
    std::string text = std::string(": error: ") + failedCall + " failed";
    expect(std::strstr(error.message, text.c_str()), "the call's name");
    expect(std::strstr(error.message, ".mlir:"), "a location");
  }
  return failedCall;
}

/// Rows of 1 and 2, repeated twice and once, and two rows of zeros.
static void expectRows(const Call &call) {
  std::vector<uint16_t> rows(5);
  aclrtMemcpy(rows.data(), 10, call.results[2].data, 10,
              ACL_MEMCPY_DEVICE_TO_HOST);
  expect(rows == std::vector<uint16_t>{kOne, kOne, 0x4000, 0, 0},
         "the right rows");
}

static const char *failBlocking(void *library, int64_t n) {
  Call call;
  NSATensor arguments[] = {call.keep(uploadTokens()),
                           call.keep(upload(lens, {3})),
                           call.keep(upload(steps, {}))};
  const char *failedCall = failCall(n, [&] {
    return findEntry<NSAAscendEntry>(library, "nsa_ascend_main")(
        call.stream, arguments, call.results, &error);
  });
  for (const NSATensor &result : call.results)
    call.keep(result);
  if (!failedCall)
    expectRows(call);
  return failedCall;
}

enum Stage : uint8_t { Plan, Enqueue, Release };

template <Stage Failing>
static const char *failQueueing(void *library, int64_t n) {
  Call call;
  NSATensor arguments[] = {
      call.keep(uploadTokens()), {lens.data(), 1, {3}}, {steps.data(), 0, {}}};
  NSAAscendCache *cache = nullptr;
  uint64_t size = 0;
  const char *failedCall = nullptr;
  auto run = [&](Stage stage, auto enter) {
    if (stage == Failing)
      failedCall = failCall(n, enter);
    else
      expect(enter() == 0, "success");
  };

  run(Plan, [&] {
    return findEntry<NSAAscendPlan>(library, "nsa_plan_ascend_main")(
        &cache, arguments, call.results, &size, &error);
  });
  if (Failing != Plan) {
    for (NSATensor &result : call.results)
      result.data = call.allocate(size_t{80} * 16 * 2);
    void *workspace = call.allocate(size);
    auto enqueue = [&] {
      return findEntry<NSAAscendEnqueue>(library, "nsa_enqueue_ascend_main")(
          cache, call.stream, arguments, call.results, workspace, size, &error);
    };
    // The second call finds the first one's pinned buffer in use.
    run(Enqueue, [&] { return enqueue() != 0 ? 1 : enqueue(); });
    // The cache must have survived.
    expect(enqueue() == 0, "success");
    aclrtSynchronizeStream(call.stream);
    expectRows(call);
    size -= 64;
    if (!failedCall)
      expect(enqueue() == 1 && std::strstr(error.message, "a workspace of"),
             "that a smaller workspace is refused");
  }
  run(Release, [&] {
    return findEntry<NSAAscendRelease>(library, "nsa_release_ascend_main")(
        cache, &error);
  });
  return failedCall;
}

int main(int argc, char **argv) {
  void *library = argc >= 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  expect(library, "a library");
  const char *testsAll = std::getenv("NSA_TEST_ALL");
  int64_t step = argc > 2 && !(testsAll && *testsAll) ? std::stoi(argv[2]) : 1;
  aclInit(nullptr);
  aclrtSetDevice(0);
  testBadArguments(findEntry<NSAAscendEntry>(library, "nsa_ascend_main"));

  for (auto [name, fail] : {std::pair("blocking", &failBlocking),
                            std::pair("plan", &failQueueing<Plan>),
                            std::pair("enqueue", &failQueueing<Enqueue>),
                            std::pair("release", &failQueueing<Release>)}) {
    std::set<std::string> failedCalls;
    for (int64_t n = 1;; n += step) {
      const char *failedCall = fail(library, n);
      expect(nsaStandInCountRefusals() == 0, "no misuse of CANN");
      expect(nsaStandInCountLiveObjects() == 0, "no leak");
      if (!failedCall)
        break;
      failedCalls.insert(failedCall);
    }
    for (const std::string &call : failedCalls)
      std::printf("%s: %s\n", name, call.c_str());
  }
  aclrtResetDevice(0);
  return aclFinalize();
}
