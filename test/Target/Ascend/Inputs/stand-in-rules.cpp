//===- stand-in-rules.cpp - What the stand-in refuses ---------------------===//
//
// The expected codes are those that CANN's sources and manuals give, except
// where the stand-in refuses what CANN would get wrong.
//
//===----------------------------------------------------------------------===//

#include <acl/acl.h>
#include <aclnn_feeds_repeat.h>
#include <aclnnop/aclnn_copy.h>
#include <aclnnop/aclnn_fill_diagonal.h>
#include <aclnnop/aclnn_gelu_backward_v2.h>
#include <aclnnop/aclnn_nsa_compress.h>
#include <aclnnop/aclnn_nsa_compress_grad.h>
#include <aclnnop/aclnn_repeat_interleave.h>
#include <nsa_stand_in.h>

#include <cstdio>
#include <string>
#include <vector>

using Sizes = std::vector<int64_t>;

static int failures = 0;
static aclrtStream stream;
static uint64_t workspaceSize;
static aclOpExecutor *executor;

static void compare(int64_t found, int64_t expected, int line) {
  if (found == expected)
    return;
  std::printf("line %d: expected %lld, but found %lld\n", line,
              static_cast<long long>(expected), static_cast<long long>(found));
  ++failures;
}
#define EXPECT(found, expected) compare(found, expected, __LINE__)

static void *allocate(size_t bytes) {
  void *data = nullptr;
  EXPECT(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST), 0);
  return data;
}

static int32_t readFirst(const void *data) {
  int32_t value = 0;
  EXPECT(aclrtMemcpy(&value, 4, data, 4, ACL_MEMCPY_DEVICE_TO_HOST), 0);
  return value;
}

static aclTensor *describe(const Sizes &sizes, aclDataType type,
                           void *data = nullptr) {
  Sizes strides(sizes.size());
  int64_t count = 1;
  for (size_t dim = sizes.size(); dim-- > 0; count *= sizes[dim])
    strides[dim] = count;
  return aclCreateTensor(sizes.data(), sizes.size(), type, strides.data(), 0,
                         ACL_FORMAT_ND, sizes.data(), sizes.size(),
                         data ? data : allocate(8 * count + 1));
}

static void testLifeCycle() {
  void *data = nullptr;
  EXPECT(aclrtSetDevice(0), 100001);
  EXPECT(aclInit(nullptr), 0);
  EXPECT(aclInit(nullptr), 100002);
  EXPECT(aclGetRecentErrMsg() != nullptr, true);
  EXPECT(aclGetRecentErrMsg() != nullptr, false);
  EXPECT(aclrtMalloc(&data, 8, ACL_MEM_MALLOC_HUGE_FIRST), 107002);
  EXPECT(aclrtSetDevice(1), 107001);
  EXPECT(aclrtSetDevice(0), 0);
  EXPECT(aclrtResetDevice(0), 0);
  EXPECT(aclFinalize(), 0);
  EXPECT(aclFinalize(), 100037);
}

static void testMemory() {
  void *data = nullptr;
  EXPECT(aclrtMalloc(&data, 0, ACL_MEM_MALLOC_HUGE_FIRST), 100000);
  EXPECT(aclrtMalloc(&data, size_t{1} << 60, ACL_MEM_MALLOC_HUGE_FIRST),
         207001);
  EXPECT(aclrtFree(nullptr), 100000);
  EXPECT(aclrtMemsetAsync(nullptr, 0, 0, 0, stream), 0);

  int64_t live = nsaStandInCountLiveObjects();
  data = allocate(8);
  EXPECT(nsaStandInCountLiveObjects(), live + 1);
  EXPECT(readFirst(data), -1);
  char host[16] = {};
  EXPECT(aclrtMemcpy(host, 16, data, 9, ACL_MEMCPY_DEVICE_TO_HOST), 107000);
  EXPECT(aclrtMemcpy(host, 4, data, 8, ACL_MEMCPY_DEVICE_TO_HOST), 107000);
  EXPECT(aclrtMemcpy(host, 8, data, 8, ACL_MEMCPY_HOST_TO_DEVICE), 107000);

  // Work waits for a synchronisation, and holds on to its memory until then.
  EXPECT(aclrtMemsetAsync(data, 8, 0, 8, stream), 0);
  EXPECT(readFirst(data), -1);
  EXPECT(aclrtFree(data), 107000);
  EXPECT(aclrtDestroyStream(stream), 107000);
  nsaStandInFailCall(2);
  EXPECT(readFirst(data), -1);
  EXPECT(aclrtSynchronizeStream(stream) != 0, true);
  EXPECT(aclrtFree(data), 107000);
  EXPECT(aclrtSynchronizeStream(stream), 0);
  EXPECT(readFirst(data), 0);
  EXPECT(aclrtFree(data), 0);
  EXPECT(aclrtFree(data), 107000);
  EXPECT(aclrtMemsetAsync(data, 8, 0, 8, stream), 107000);
  EXPECT(nsaStandInCountLiveObjects(), live);
}

static void testPinnedMemory() {
  void *data = allocate(4), *pinned = nullptr;
  aclrtEvent event = nullptr;
  aclrtEventRecordedStatus status;
  EXPECT(aclrtMallocHost(&pinned, 0), 100000);
  EXPECT(aclrtMallocHost(&pinned, 4), 0);
  EXPECT(reinterpret_cast<uintptr_t>(pinned) % 64, 0);
  EXPECT(aclrtCreateEvent(&event), 0);
  auto upload = [&](void *source, size_t bytes) {
    return aclrtMemcpyAsync(data, bytes, source, bytes, ACL_MEMCPY_DEFAULT,
                            stream);
  };

  // The copy reads its source only when the stream gets to it.
  nsaStandInResetCounters();
  EXPECT(upload(pinned, 4), 0);
  EXPECT(aclrtRecordEvent(event, stream), 0);
  EXPECT(aclrtMemsetAsync(data, 4, 0, 4, stream), 0);
  EXPECT(nsaStandInGetCounters().waits, 0);
  *static_cast<int32_t *>(pinned) = 7;
  EXPECT(aclrtFreeHost(pinned), 107000);
  EXPECT(aclrtQueryEventStatus(event, &status), 0);
  EXPECT(status, ACL_EVENT_RECORDED_STATUS_NOT_READY);
  EXPECT(aclrtSynchronizeEvent(event), 0);
  EXPECT(aclrtQueryEventStatus(event, &status), 0);
  EXPECT(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
  EXPECT(readFirst(data), 7);
  EXPECT(aclrtFreeHost(pinned), 0);
  EXPECT(aclrtDestroyEvent(event), 0);

  // A copy from pageable memory waits for the stream.
  int32_t pageable = 9;
  EXPECT(upload(&pageable, 4), 0);
  EXPECT(nsaStandInGetCounters().waits, 3);
  EXPECT(nsaStandInGetCounters().copies, 3);
  EXPECT(readFirst(data), 9);
  EXPECT(aclrtMemcpyAsync(&status, 4, &pageable, 4, ACL_MEMCPY_DEFAULT, stream),
         207000);

  int64_t before = nsaStandInGetCounters().peakBytes;
  for (size_t bytes : {100, 60})
    aclrtFree(allocate(bytes));
  EXPECT(nsaStandInGetCounters().allocations, 2);
  EXPECT(nsaStandInGetCounters().allocatedBytes, 160);
  EXPECT(nsaStandInGetCounters().peakBytes, before + 100);
}

static int planGelu(const aclTensor *dy, const aclTensor *x, aclTensor *dx,
                    std::string mode = "none") {
  return aclnnGeluBackwardV2GetWorkspaceSize(dy, x, mode.data(), dx,
                                             &workspaceSize, &executor);
}

static void testExecutors() {
  void *data = allocate(64);
  EXPECT(describe({1}, ACL_FLOAT, static_cast<char *>(data) + 4) == nullptr,
         true);
  aclTensor *tooLarge = describe({17}, ACL_FLOAT, data);
  EXPECT(planGelu(tooLarge, tooLarge, tooLarge), 0);
  EXPECT(aclnnGeluBackwardV2(nullptr, 0, executor, stream), 107000);

  aclTensor *x = describe({16}, ACL_FLOAT, data);
  EXPECT(aclnnInplaceCopyGetWorkspaceSize(describe({16}, ACL_FLOAT), x,
                                          &workspaceSize, &executor),
         0);
  EXPECT(aclSetAclOpExecutorRepeatable(executor), 561000);
  EXPECT(aclDestroyAclOpExecutor(executor), 0);
  EXPECT(planGelu(x, x, x), 0);
  EXPECT(aclnnGeluBackwardV2(nullptr, 0, executor, stream), 161002);
  EXPECT(planGelu(x, x, x), 0);
  EXPECT(aclDestroyAclOpExecutor(executor), 0);
  EXPECT(planGelu(x, x, x), 0);
  void *workspace = allocate(workspaceSize);
  EXPECT(aclnnGeluBackwardV2(workspace, workspaceSize, executor, stream), 0);
  EXPECT(aclnnGeluBackwardV2(workspace, workspaceSize, executor, stream),
         161002);
  EXPECT(aclrtFree(workspace), 107000);
  EXPECT(aclDestroyTensor(x), 0);
  EXPECT(aclrtSynchronizeStream(stream), 0);
  EXPECT(aclrtFree(workspace), 0);
  EXPECT(aclDestroyTensor(nullptr), 0);
}

static void testPool() {
  char *pool = static_cast<char *>(allocate(512));
  aclrtMemsetAsync(pool, 512, 0, 512, stream);
  EXPECT(describe({1}, ACL_FLOAT, pool + 32) == nullptr, true);
  EXPECT(aclrtMemcpyAsync(pool + 32, 4, pool, 4, ACL_MEMCPY_DEFAULT, stream),
         107000);
  auto launch = [&](int input, int result, int workspace) {
    aclTensor *x = describe({17}, ACL_FLOAT, pool + input);
    EXPECT(planGelu(x, x, describe({17}, ACL_FLOAT, pool + result)), 0);
    return aclnnGeluBackwardV2(pool + workspace, workspaceSize, executor,
                               stream);
  };
  nsaStandInResetCounters();
  EXPECT(launch(0, 64, 384), 161002);
  EXPECT(launch(0, 128, 192), 161002);
  EXPECT(launch(0, 128, 416), 161002);
  EXPECT(launch(0, 128, 384), 0);
  EXPECT(nsaStandInGetCounters().launches, 1);
  EXPECT(aclrtSynchronizeStream(stream), 0);
  // A result of 68 bytes may overwrite 128, and the workspace is spoilt too.
  for (int offset : {192, 196, 252, 256, 384})
    EXPECT(readFirst(pool + offset), offset == 192 || offset == 256 ? 0 : -1);
}

static void testGelu() {
  aclTensor *row = describe({3}, ACL_FLOAT), *all = describe({2, 3}, ACL_FLOAT);
  aclTensor *half = describe({3}, ACL_BF16);
  EXPECT(planGelu(row, all, all, "tanh"), 0);
  EXPECT(planGelu(nullptr, all, all), 161001);
  EXPECT(planGelu(row, all, all, "erf"), 161002);
  EXPECT(planGelu(row, all, row), 161002);
  EXPECT(planGelu(describe({2}, ACL_FLOAT), all, all), 161002);
  EXPECT(planGelu(row, row, half), 161002);
  aclTensor *deep = describe(Sizes(9, 1), ACL_FLOAT);
  EXPECT(planGelu(deep, deep, deep), 161002);
  EXPECT(planGelu(half, half, half), 0);
  nsaStandInSetChip("ascend310p");
  EXPECT(planGelu(half, half, half), 161002);
  nsaStandInSetChip("ascend910b");
}

namespace {
/// A valid call, until a test changes a member.
struct Compress {
  int plan(bool isGradient) {
    aclTensor *x = describe({tokens, heads, headSize}, type);
    aclTensor *w = describe({block, heads}, type);
    aclTensor *y = describe({windows, heads, headSize}, type);
    aclIntArray *list = aclCreateIntArray(ends.data(), ends.size());
    if (isGradient)
      return aclnnNsaCompressGradGetWorkspaceSize(y, x, w, list, block, stride,
                                                  0, layout.data(), x, w,
                                                  &workspaceSize, &executor);
    return aclnnNsaCompressGetWorkspaceSize(x, w, list, layout.data(), block,
                                            stride, 0, y, &workspaceSize,
                                            &executor);
  }

  void useOneWindow(int64_t size) {
    tokens = block = size;
    ends = {size};
    stride = 16;
    windows = 1;
  }

  int64_t tokens = 72, heads = 1, headSize = 16, block = 32, stride = 32,
          windows = 2;
  Sizes ends = {0, 32, 64, 72};
  aclDataType type = ACL_FLOAT16;
  std::string layout = "TND";
};
} // namespace

static void testCompress() {
  auto expectStatuses = [](auto change, int forward, int gradient, int line) {
    Compress call;
    change(call);
    compare(call.plan(false), forward, line);
    compare(call.plan(true), gradient, line);
  };
#define EXPECT_STATUSES(change, forward, gradient)                             \
  expectStatuses([](Compress &call) { change; }, forward, gradient, __LINE__)
  EXPECT_STATUSES(, 0, 0);
  EXPECT_STATUSES(call.type = ACL_FLOAT, 561103, 561002);
  EXPECT_STATUSES(call.stride = 8, 561103, 561002);
  EXPECT_STATUSES(call.stride = 48, 561103, 561002);
  EXPECT_STATUSES(call.block = 40, 561103, 561002);
  EXPECT_STATUSES(call.headSize = 24, 161002, 561002);
  EXPECT_STATUSES(call.headSize = 16384, 561103, 161002);
  EXPECT_STATUSES(call.headSize = 0, 161002, 161002);
  EXPECT_STATUSES(call.layout = "BSND", 161002, 161002);
  EXPECT_STATUSES(call.ends.clear(), 161002, 161002);
  EXPECT_STATUSES(call.tokens = 80, 161002, 161002);
  EXPECT_STATUSES(call.windows = 3, 161002, 161002);
  EXPECT_STATUSES(call.useOneWindow(160), 0, 0);
  EXPECT_STATUSES(call.useOneWindow(176), 161002, 0);
  EXPECT_STATUSES(call.headSize = 512, 0, 0);
  EXPECT_STATUSES(call.headSize = 528, 0, 161002);
  EXPECT_STATUSES(call.heads = 7, 0, 0);
  EXPECT_STATUSES(call.heads = 8, 0, 161002);
  EXPECT_STATUSES((call.heads = 8, call.headSize = 64), 0, 0);
  // With 48 cores each takes one of these heads, and with 40 some take two.
  EXPECT_STATUSES((call.heads = 48, call.headSize = 5120), 0, 161002);
  nsaStandInSetChip("Ascend910B4");
  EXPECT_STATUSES((call.heads = 48, call.headSize = 5120), 561103, 161002);
  // An inner sequence without a window.
  EXPECT_STATUSES(call.ends[2] = 40, 0, 161002);
  EXPECT_STATUSES(nsaStandInSetChip("ascend950"), 561003, 561003);
  EXPECT_STATUSES(nsaStandInSetChip("Ascend910B"), 561003, 561003);
  EXPECT(nsaStandInSetChip("Ascend950DT_9581x"), 0);
  nsaStandInSetChip("ascend910b");
}

static int planFill(aclTensor *self, int64_t value) {
  return aclnnInplaceFillDiagonalGetWorkspaceSize(
      self, aclCreateScalar(&value, ACL_INT64), false, &workspaceSize,
      &executor);
}

static void testFillDiagonal() {
  EXPECT(planFill(describe({3}, ACL_INT32), 1), 161002);
  EXPECT(planFill(describe({3, 3, 3}, ACL_INT32), 1), 161002);
  EXPECT(planFill(describe({2, 2}, ACL_INT8), 128), 161002);
  EXPECT(planFill(describe({2, 2}, ACL_UINT8), -255), 0);

  void *data = allocate(4);
  EXPECT(planFill(describe({1, 1}, ACL_INT32, data), (1 << 24) + 1), 0);
  EXPECT(aclnnInplaceFillDiagonal(allocate(workspaceSize), workspaceSize,
                                  executor, stream),
         0);
  EXPECT(aclrtSynchronizeStream(stream), 0);
  EXPECT(readFirst(data), 1 << 24);
}

/// The status of the synchronisation after one row is repeated into two.
static int repeatRow(int32_t count, bool usesCustomKernel) {
  void *data = allocate(4);
  aclrtMemcpy(data, 4, &count, 4, ACL_MEMCPY_HOST_TO_DEVICE);
  aclTensor *row = describe({1}, ACL_FLOAT), *out = describe({2}, ACL_FLOAT);
  aclTensor *counts = describe({1}, ACL_INT32, data);
  if (usesCustomKernel) {
    aclnnFeedsRepeatGetWorkspaceSize(row, counts, 2, out, &workspaceSize,
                                     &executor);
    EXPECT(aclnnFeedsRepeat(nullptr, 0, executor, stream), 0);
  } else {
    aclnnRepeatInterleaveWithDimGetWorkspaceSize(row, counts, 0, 2, out,
                                                 &workspaceSize, &executor);
    EXPECT(aclnnRepeatInterleaveWithDim(allocate(workspaceSize), workspaceSize,
                                        executor, stream),
           0);
  }
  return aclrtSynchronizeStream(stream);
}

static void testRepeat() {
  for (bool usesCustomKernel : {false, true}) {
    EXPECT(repeatRow(2, usesCustomKernel), 0);
    EXPECT(repeatRow(1, usesCustomKernel) == 0, usesCustomKernel);
    EXPECT(repeatRow(3, usesCustomKernel) == 0, false);
    EXPECT(repeatRow(-1, usesCustomKernel) == 0, false);
  }
}

int main() {
  testLifeCycle();
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  testMemory();
  testPinnedMemory();
  testExecutors();
  testPool();
  testGelu();
  testCompress();
  testFillDiagonal();
  testRepeat();

  // The tests above clean up little.
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  EXPECT(aclFinalize(), 100000);
  std::puts(aclGetRecentErrMsg());
  return failures != 0;
}
