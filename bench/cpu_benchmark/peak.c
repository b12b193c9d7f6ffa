//===- peak.c - The rate that arithmetic alone allows ---------------------===//
//
// Prints the median f32 GFLOP/s of fused multiply-adds on all threads, in the
// widest vectors that the target has, with no access to memory.
//
//===----------------------------------------------------------------------===//

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __AVX512F__
#define VECTOR_BITS 512
#else
#define VECTOR_BITS 256
#endif

typedef float Floats __attribute__((vector_size(VECTOR_BITS / 8)));

/// Enough independent values to fill two pipelines, in AVX2's 16 registers.
enum { kValues = 12, kRounds = 1 << 24, kTrials = 11 };

/// Iterates x = x * factor + 1, which settles at a normal number.
__attribute__((noinline, min_vector_width(VECTOR_BITS))) static void
iterate(void) {
  const Floats zero = {0}, one = zero + 1;
  volatile Floats opaque = one / 2;
  Floats factor = opaque, values[kValues];
  for (int i = 0; i < kValues; ++i)
    values[i] = opaque;
  for (int round = 0; round < kRounds; ++round)
    for (int i = 0; i < kValues; ++i)
      values[i] = __builtin_elementwise_fma(values[i], factor, one);
  for (int i = 0; i < kValues; ++i)
    opaque = values[i];
}

static double measureGflops(void) {
  double operations = 0, start = omp_get_wtime();
#pragma omp parallel reduction(+ : operations)
  {
    iterate();
    operations += 2.0 * kRounds * kValues * VECTOR_BITS / 32;
  }
  return operations / (omp_get_wtime() - start) / 1e9;
}

static int compareRates(const void *lhs, const void *rhs) {
  double a = *(const double *)lhs, b = *(const double *)rhs;
  return (a > b) - (a < b);
}

int main(void) {
  double rates[kTrials];
  for (int trial = 0; trial < kTrials; ++trial)
    rates[trial] = measureGflops();
  qsort(rates, kTrials, sizeof(double), compareRates);
  printf("gflops: %.1f\n", rates[kTrials / 2]);
  return EXIT_SUCCESS;
}
