//===- Matmul.cpp - Blocked, packed matrix products -----------------------===//

#include "Target/CPU/Matrices/Matmul.h"

#include "Support/Elements.h"
#include "Target/CPU/Access.h"
#include "Target/CPU/Loops/Threads.h"
#include "Target/CPU/Matrices/FewRows.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kBlockDepth = 256, kBlockRows = 48, kTaskColumns = 256;
/// Bounds the sums that a thread keeps between blocks to 1 MiB of f32.
static constexpr int64_t kTaskRows = 21 * kBlockRows;
/// A task that packs the right factor for fewer rows loses more than the
/// threads gain in balance.
static constexpr int64_t kMinBalancedRows = 4 * kBlockRows;
static constexpr int64_t kTasksPerThread = 4;
/// Rows that are read in place stream best in runs of a page or more.
static constexpr int64_t kStreamedColumns = 2048;

namespace {
class Matmul {
public:
  Matmul(CodeBuilder &b, const Product &product, const VectorTarget &target)
      : b(b), product(product), kernel(MicroKernel::get(target, product.type)),
        width(kernel.getColumns()) {}

  void build();

private:
  /// How the right factor is read when the left one has few rows.
  enum class Direct : uint8_t { Never, ByRows, ByColumns };

  Direct chooseDirect();
  void chooseTasks();
  void allocateScratch();
  void buildTask(Value task, Value thread);
  void packRight(const Matrix &right, Value thread);
  Matrix packLeft(const Matrix &left, Value thread);
  void multiplyPacked(const Matrix &left, const Matrix &right,
                      const Matrix &sums, Value adds, Value thread);

  CodeBuilder &b;
  const Product &product;
  MicroKernel kernel;
  int64_t width;

  Direct direct = Direct::Never;
  /// Whether the right factor is read in place.
  Value isDirect;
  Value threads, tasks, taskRows, taskColumns, rowTasks, columnTasks;
  /// The steps of one block, the blocks of one layer, and those of all layers.
  Value blockDepth, layerBlocks, blocks;
  /// Each has a part for each thread.
  Value packedLeft, packedRight, partialSums;
};
} // namespace

Matmul::Direct Matmul::chooseDirect() {
  if (!product.layerExtents.empty())
    return Direct::Never;
  auto [left, right] = product.getFactors(b, {}, {});
  if (right.hasDenseRows())
    return Direct::ByRows;
  return left.hasDenseRows() && right.transpose().hasDenseRows()
             ? Direct::ByColumns
             : Direct::Never;
}

void Matmul::chooseTasks() {
  Value m = b.index(product.m), n = b.index(product.n);
  Value batch = b.product(product.batchExtents);
  Value layers = b.product(product.layerExtents);
  direct = chooseDirect();
  isDirect = b.both(b.less(m, kFewRows + 1), b.truth(direct != Direct::Never));
  // A single row takes as long as memory does, which is as long as several.
  threads = countThreadsFor(b, {batch, b.max(m, 8), n, product.k, layers});

  // Cuts `size` into at least `count` equal parts, which are multiples of
  // `unit`.
  auto cut = [&](Value size, Value count, int64_t unit) {
    Value part = b.max(b.roundUp(b.ceilDiv(size, b.max(count, 1)), unit), unit);
    return std::pair(part, b.ceilDiv(size, part));
  };
  auto share = [&](Value wanted, Value given) {
    return b.ceilDiv(wanted, b.max(given, 1));
  };
  Value fewest = b.ceilDiv(n, kTaskColumns);
  Value streamed =
      b.mul(share(b.ceilDiv(n, kStreamedColumns), threads), threads);
  std::tie(taskColumns, columnTasks) = cut(
      n,
      direct == Direct::ByRows ? b.select(isDirect, streamed, fewest) : fewest,
      width);

  Value others = b.mul(batch, columnTasks);
  Value balanced = b.min(share(b.mul(threads, kTasksPerThread), others),
                         b.div(m, kMinBalancedRows));
  Value needed = b.min(share(threads, others), b.div(m, kFewRows));
  Value count = b.max(b.max(balanced, needed), b.ceilDiv(m, kTaskRows));
  std::tie(taskRows, rowTasks) = cut(m, count, kernel.rows);
  tasks = b.mul(others, rowTasks);
  threads = b.min(threads, b.max(tasks, 1));

  Value depth = b.index(product.k);
  std::tie(blockDepth, layerBlocks) =
      cut(depth, b.ceilDiv(depth, kBlockDepth), 8);
  if (direct == Direct::ByColumns) {
    blockDepth = b.select(isDirect, depth, blockDepth);
    layerBlocks = b.select(isDirect, b.index(1), layerBlocks);
  }
  blocks = b.mul(layers, layerBlocks);
}

void Matmul::allocateScratch() {
  auto allocate = [&](ArrayRef<Size> shape) {
    return allocateBuffer(b, shape, product.type);
  };
  // A spare line keeps the rows of a tile in different sets of the cache.
  int64_t spare = kCacheLineBytes / getElementBytes(product.type);
  packedLeft = allocate({threads, kBlockRows, kBlockDepth + spare});
  Value panels = b.select(isDirect, b.index(0), b.div(taskColumns, width));
  packedRight =
      allocate({threads, panels, b.min(blockDepth, kBlockDepth), width});
  // With one block, each row is finished at once and need not be kept.
  Value rows =
      b.select(b.less(1, blocks), taskRows, b.min(taskRows, kBlockRows));
  partialSums = allocate(
      {threads, b.add(rows, kFewRowsSlack), b.add(taskColumns, spare)});
}

void Matmul::packRight(const Matrix &right, Value thread) {
  readRows(b, right, right.rows, b.roundUp(right.columns, width), width,
           [&](Value value, Value row, Value column) {
             Matrix::of(b, packedRight, {thread, b.div(column, width)})
                 .store(b, value, row, b.rem(column, width));
           });
}

Matrix Matmul::packLeft(const Matrix &left, Value thread) {
  Matrix packed =
      Matrix::of(b, packedLeft, thread).slice(b, 0, 0, left.rows, left.columns);
  readRows(b, left, b.roundUp(left.rows, kernel.rows), left.columns, width,
           [&](Value value, Value row, Value column) {
             packed.store(b, value, row, column);
           });
  return packed;
}

/// `right` tells only the sizes of what has been packed.
void Matmul::multiplyPacked(const Matrix &left, const Matrix &right,
                            const Matrix &sums, Value adds, Value thread) {
  auto multiplyRows = [&](Value row) {
    b.repeat(0, b.ceilDiv(right.columns, width), [&](Value panel) {
      Values tile =
          kernel.multiply(b, left.slice(b, row, 0, kernel.rows, left.columns),
                          Matrix::of(b, packedRight, {thread, panel}));
      kernel.store(b, tile,
                   sums.slice(b, row, b.mul(panel, width), kernel.rows, width),
                   adds);
    });
  };
  b.repeat(0, left.rows, multiplyRows, kernel.rows);
}

void Matmul::buildTask(Value task, Value thread) {
  Values radices = product.batchExtents;
  radices.append({rowTasks, columnTasks});
  Values batch = delinearize(b, task, radices);
  Value firstColumn = b.mul(batch.pop_back_val(), taskColumns);
  Value firstRow = b.mul(batch.pop_back_val(), taskRows);
  Value columns = b.min(b.sub(product.n, firstColumn), taskColumns);
  Value rows = b.min(b.sub(product.m, firstRow), taskRows);

  // Even with no terms, one block writes the sums.
  Value end = b.max(blocks, 1);
  b.repeat(0, end, [&](Value block) {
    radices = product.layerExtents;
    radices.push_back(layerBlocks);
    Values layer = delinearize(b, block, radices);
    Value firstStep = b.mul(layer.pop_back_val(), blockDepth);
    Value depth = b.select(b.equal(blocks, 0), b.index(0),
                           b.min(b.sub(product.k, firstStep), blockDepth));
    std::pair<Matrix, Matrix> factors = product.getFactors(b, batch, layer);
    Matrix right =
        factors.second.slice(b, firstStep, firstColumn, depth, columns);
    b.unless(isDirect, [&] { packRight(right, thread); });

    auto multiplyBlock = [&](Value offset) {
      Value row = b.add(firstRow, offset), adds = b.less(0, block);
      // One block holds all of a few rows, and a known number of them helps.
      Size height = product.m.known && *product.m.known <= kFewRows
                        ? product.m
                        : Size(b.min(b.sub(rows, offset), kBlockRows));
      Matrix left = factors.first.slice(b, row, firstStep, height, depth);
      Value kept = b.select(b.less(1, blocks), offset, b.index(0));
      Matrix sums =
          Matrix::of(b, partialSums, thread).slice(b, kept, 0, height, columns);
      auto multiplyInPlace = [&] {
        if (direct == Direct::ByColumns)
          multiplyByColumns(b, kernel, left, right, sums);
        else
          multiplyByRows(b, kernel, packLeft(left, thread), right, sums, adds);
      };
      b.branch(isDirect, multiplyInPlace, [&] {
        multiplyPacked(packLeft(left, thread), right, sums, adds, thread);
      });
      b.branch(b.equal(b.add(block, 1), end),
               [&] { product.finish(b, batch, sums, row, firstColumn); });
    };
    b.repeat(0, rows, multiplyBlock, kBlockRows);
  });
}

void Matmul::build() {
  chooseTasks();
  allocateScratch();
  buildTasks(b, tasks, threads,
             [&](Value task, Value thread) { buildTask(task, thread); });
}

void nsa::buildMatmul(CodeBuilder &b, const Product &product,
                      const VectorTarget &target) {
  Matmul(b, product, target).build();
}
