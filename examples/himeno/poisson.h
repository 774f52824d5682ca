// Himeno's benchmark: point-Jacobi iteration for a pressure Poisson equation, with a 19-point
// stencil whose coefficients are stored per point. The XcalableMP program and its MPI twin share
// the kernel, the data and the command line.
#pragma once

#include "../support/program.h"

#include <inttypes.h>
#include <strings.h>

// The coefficients a, b and c, the source, and the mask of the points that may change.
#define COEFFICIENTS a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, source, mask
#define FOR_EACH_COEFFICIENT(apply)                                                                \
  apply(a0), apply(a1), apply(a2), apply(a3), apply(b0), apply(b1), apply(b2), apply(c0),          \
      apply(c1), apply(c2), apply(source), apply(mask)

#define OMEGA 0.8f

// These stand in loops over i, j and k.
#define P(di, dj, dk) p[i + (di)][j + (dj)][k + (dk)]
#define AT(array) array[i][j][k]
#define NEIGHBOR_SUM                                                                               \
  (AT(a0) * P(1, 0, 0) + AT(a1) * P(0, 1, 0) + AT(a2) * P(0, 0, 1) +                               \
   AT(b0) * (P(1, 1, 0) - P(1, -1, 0) - P(-1, 1, 0) + P(-1, -1, 0)) +                              \
   AT(b1) * (P(0, 1, 1) - P(0, -1, 1) - P(0, 1, -1) + P(0, -1, -1)) +                              \
   AT(b2) * (P(1, 0, 1) - P(-1, 0, 1) - P(1, 0, -1) + P(-1, 0, -1)) + AT(c0) * P(-1, 0, 0) +       \
   AT(c1) * P(0, -1, 0) + AT(c2) * P(0, 0, -1) + AT(source))

// Sets one point of `next`, and adds its squared residual to a double: summed in float, the result
// would depend on the number of ranks in its second digit.
#define RELAX_POINT(gosa)                                                                          \
  {                                                                                                \
    const float residual = (NEIGHBOR_SUM * AT(a3) - AT(p)) * AT(mask);                             \
    AT(next) = AT(p) + OMEGA * residual;                                                           \
    (gosa) += residual * residual;                                                                 \
  }

#define INITIALIZE_POINT(problem, global_i)                                                        \
  {                                                                                                \
    AT(a0) = AT(a1) = AT(a2) = AT(c0) = AT(c1) = AT(c2) = AT(mask) = 1;                            \
    AT(a3) = 1.0f / 6;                                                                             \
    AT(b0) = AT(b1) = AT(b2) = (problem).skew;                                                     \
    AT(source) = 0;                                                                                \
    AT(p) = AT(next) = initial_pressure(&(problem), global_i);                                     \
  }

struct problem {
  int ni, nj, nk; // points, those of the fixed boundary included
  int iterations;
  float skew;
};

static const char usage[] =
    "usage: himeno SIZE ITERATIONS [--skew B]\n"
    "  SIZE    XS (32x32x64), S, M, L, XL (512x512x1024), or IxJxK points\n"
    "  --skew  the coefficient of the mixed derivatives, which the standard problem sets to 0";

static inline void read_size(struct problem *problem, const char *text) {
  static const char *const names[] = {"XS", "S", "M", "L", "XL"};
  for (int size = 0; size < 5; size++)
    if (strcasecmp(text, names[size]) == 0) {
      problem->ni = problem->nj = 32 << size;
      problem->nk = 64 << size;
      return;
    }
  char i[12], j[12], k[12];
  int length = 0;
  if (sscanf(text, "%11[0-9]%*[xX]%11[0-9]%*[xX]%11[0-9]%n", i, j, k, &length) != 3 || text[length])
    fail("SIZE must be XS, S, M, L, XL or IxJxK, not '%s'", text);
  problem->ni = parse_count("I", i, 3, 40000);
  problem->nj = parse_count("J", j, 3, 40000);
  problem->nk = parse_count("K", k, 3, 40000);
}

static inline struct problem read_problem(int argc, char **argv) {
  if (argc != 3 && (argc != 5 || strcmp(argv[3], "--skew") != 0))
    fail("expected a size and a number of iterations\n%s", usage);
  struct problem problem = {0};
  read_size(&problem, argv[1]);
  problem.iterations = parse_count("ITERATIONS", argv[2], 1, 1000000000);
  if (argc == 5)
    problem.skew = (float)parse_number("--skew", argv[4], -0.1, 0.1);
  say("%d x %d x %d points, %d iterations", problem.ni, problem.nj, problem.nk, problem.iterations);
  return problem;
}

static inline float initial_pressure(const struct problem *problem, int i) {
  return (float)(i * i) / (float)((problem->ni - 1) * (problem->ni - 1));
}

static inline uint64_t point_checksum(const struct problem *problem, int i, int j, int k, float p) {
  return checksum_term(((uint64_t)i * problem->nj + j) * problem->nk + k, p);
}

static inline void say_result(const struct problem *problem, double seconds, double gosa,
                              uint64_t checksum) {
  const double flops = 34.0 * (problem->ni - 2) * (problem->nj - 2) * (problem->nk - 2);
  say("MFLOPS: %.1f", 1e-6 * flops * problem->iterations / seconds);
  say("checksum: %016" PRIx64, checksum);
  say("gosa: %.6e", gosa);
}
