//===- floor.c - The time that memory alone takes -------------------------===//
//
// Usage: floor READ_BYTES WRITTEN_BYTES CALLS
//
// Prints the median milliseconds to read one buffer and write another on all
// threads, in the quickest of eight ways: with plain or streaming stores, with
// or without prefetches, and from one place at a time or from four.
//
//===----------------------------------------------------------------------===//

#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long long Line __attribute__((vector_size(64)));

/// Reads and writes alternate after this many lines, so that both are in
/// flight.
enum { kLinesPerTurn = 16, kPrefetchedLines = 64, kMostPlaces = 4 };

typedef struct Way {
  bool streams, prefetches;
  size_t places;
} Way;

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

/// Inlined, so that no test of `way` remains in the loops.
__attribute__((always_inline)) static inline void
transferShare(Buffer from, Buffer to, Way way) {
  size_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
  size_t reads = from.count / threads / way.places, writes = to.count / threads;
  const Line *source = from.lines + (thread * way.places * reads);
  Line *target = to.lines + (thread * writes);
  size_t longer = from.count > to.count ? from.count : to.count;
  size_t turns = (longer / threads / way.places / kLinesPerTurn) + 1;
  size_t read = 0, written = 0;
  Line digest = {0};
  for (size_t turn = 1; turn <= turns; ++turn) {
    for (; read * turns < turn * reads; ++read) {
      for (size_t place = 0; place < way.places; ++place) {
        const Line *line = source + (place * reads) + read;
        if (way.prefetches)
          __builtin_prefetch(line + kPrefetchedLines, 0, 2);
        digest |= *line;
      }
    }
    for (; written * turns < turn * writes; ++written) {
      if (way.streams)
        __builtin_nontemporal_store(digest, target + written);
      else
        target[written] = digest;
    }
  }
  // The reads after the last write count too.
  *target = digest;
}

__attribute__((always_inline)) static inline void
transferFromPlaces(Buffer from, Buffer to, Way way) {
  if (way.places == 1)
    transferShare(from, to, (Way){way.streams, way.prefetches, 1});
  else
    transferShare(from, to, (Way){way.streams, way.prefetches, kMostPlaces});
}

static void transfer(Buffer from, Buffer to, Way way) {
#pragma omp parallel
  if (way.prefetches)
    transferFromPlaces(from, to, (Way){way.streams, true, way.places});
  else
    transferFromPlaces(from, to, (Way){way.streams, false, way.places});
}

static int compareTimes(const void *lhs, const void *rhs) {
  double a = *(const double *)lhs, b = *(const double *)rhs;
  return (a > b) - (a < b);
}

static double medianMs(Buffer from, Buffer to, Way way, size_t calls) {
  double seconds[calls];
  for (size_t call = 0; call < calls; ++call) {
    double start = omp_get_wtime();
    transfer(from, to, way);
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
  double best = INFINITY;
  for (unsigned choices = 0; choices < 8; ++choices) {
    Way way = {choices & 1, choices & 2, choices & 4 ? kMostPlaces : 1};
    double ms = medianMs(from, to, way, calls);
    best = ms < best ? ms : best;
  }
  printf("median_ms: %.3f\n", best);
  return EXIT_SUCCESS;
}
