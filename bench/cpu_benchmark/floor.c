//===- floor.c - The time that memory alone takes -------------------------===//
//
// Usage: floor READ_BYTES WRITTEN_BYTES CALLS
//
// Prints the median milliseconds to read one buffer and write another on all
// threads, with plain or with streaming stores, whichever is quicker.
//
//===----------------------------------------------------------------------===//

#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long long Line __attribute__((vector_size(64)));

/// Reads and writes alternate this often, as they do in a real op.
enum { kTurns = 4096 };

typedef struct Buffer {
  Line *lines;
  size_t count;
} Buffer;

static Buffer makeBuffer(const char *bytes) {
  size_t count = (strtoull(bytes, NULL, 10) / sizeof(Line)) + 1;
  Line *lines = aligned_alloc(sizeof(Line), count * sizeof(Line));
  if (!lines) {
    perror("floor");
    exit(EXIT_FAILURE);
  }
  memset(lines, 0x5a, count * sizeof(Line));
  return (Buffer){lines, count};
}

static Line *startOfTurn(Buffer buffer, size_t turn) {
  return buffer.lines + (buffer.count * turn / kTurns);
}

static void transfer(Buffer from, Buffer to, bool streams) {
#pragma omp parallel for schedule(static)
  for (size_t turn = 0; turn < kTurns; ++turn) {
    Line digest = {0};
    Line *end = startOfTurn(from, turn + 1);
    for (Line *line = startOfTurn(from, turn); line != end; ++line)
      digest |= *line;
    end = startOfTurn(to, turn + 1);
    if (streams)
      for (Line *line = startOfTurn(to, turn); line != end; ++line)
        __builtin_nontemporal_store(digest, line);
    else
      for (Line *line = startOfTurn(to, turn); line != end; ++line)
        *line = digest;
  }
}

static int compareTimes(const void *lhs, const void *rhs) {
  double a = *(const double *)lhs, b = *(const double *)rhs;
  return (a > b) - (a < b);
}

static double medianMs(Buffer from, Buffer to, bool streams, size_t calls) {
  double seconds[calls];
  for (size_t call = 0; call < calls; ++call) {
    double start = omp_get_wtime();
    transfer(from, to, streams);
    seconds[call] = omp_get_wtime() - start;
  }
  qsort(seconds, calls, sizeof(double), compareTimes);
  return 1000 * seconds[calls / 2];
}

int main(int argc, char **argv) {
  size_t calls = argc == 4 ? strtoull(argv[3], NULL, 10) : 0;
  if (calls == 0) {
    fputs("usage: floor READ_BYTES WRITTEN_BYTES CALLS\n", stderr);
    return EXIT_FAILURE;
  }
  Buffer from = makeBuffer(argv[1]), to = makeBuffer(argv[2]);
  double plain = medianMs(from, to, false, calls);
  double streaming = medianMs(from, to, true, calls);
  printf("median_ms: %.3f\n", plain < streaming ? plain : streaming);
  return EXIT_SUCCESS;
}
