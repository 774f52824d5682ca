// What -Rxmp says of the loops of serial C. tests/programs/serial has what they compute.
#include "tests/translator/Messages.h"

namespace penumbra {
namespace {

const std::string above = R"(# 1 "library.h" 3
int printf(const char *, ...), rand(void);
# 4 "case.c"
double u[999], v[999], a[99][99], *rows[999];
int n, keys[999];
struct { double value, *link; } cells[999];
)";

/// The statements start on line 8, and `$` marks the loop of the only remark.
void expectRemark(const std::string &statements, const std::string &remark) {
  const Outcome outcome =
      expectMessage(above + inMain(statements), "remark", "remark: " + remark + " [-Rxmp]",
                    {"-fxmp-parallelize", "-fxmp-sums=exact"});
  EXPECT_EQ(llvm::StringRef(outcome.said()).count("remark: "), 1U) << outcome.messages;
}

void expectDivided(const std::string &statements, const std::string &loops,
                   const std::string &reductions = "") {
  expectRemark(statements, "this nest can be divided along " + loops +
                               ", as far as its pointers allow" + reductions);
}

void expectObstacle(const std::string &statements, const std::string &obstacle) {
  expectRemark(statements, "every rank runs all of this loop: " + obstacle);
}

const std::string overAll = "$for (int i = 1; i < n; i++) ";

TEST(SerialNests, NamesTheLoopsAndReductionsOfADividedNest) {
  expectDivided(overAll + "v[i] = u[i - 1];", "'i'");
  expectDivided(overAll + "for (int k = 0; k < n; k++) a[i][k] = 0;", "'i' or 'k'");
  expectDivided("double sum = 0, most = 0;\n" + overAll +
                    "{ sum += u[i]; if (u[i] > most) most = u[i]; }",
                "'i'", "; it reduces 'sum', 'most'");
}

TEST(SerialNests, CallWithEffects) {
  expectObstacle(overAll + "printf(\"%g\", u[i]);", "'printf' has effects, or is not known");
  expectObstacle(overAll + "\nu[i] = rand();", "'rand' has effects, or is not known (line 9)");
}

TEST(SerialNests, LoopThatIsNotCounted) {
  const std::string uncounted = "its number of iterations is not known when it starts";
  expectObstacle("$for (int i = 0; i != n; i++) u[i] = 0;", uncounted);
  expectObstacle("$for (int i = 0, k = 0; i < n; i++, k += 2) u[i] = v[k];", uncounted);
  expectObstacle("$for (int i = 0; i < rand(); i++) keys[i] = 0;", uncounted);
}

TEST(SerialNests, RegionOfThreads) {
  expectObstacle(
      "#pragma omp parallel\n${\n#pragma omp for\nfor (int i = 0; i < n; i++) u[i] = 0;\n}",
      "it is a region of threads; only 'parallel for' loops are divided");
  expectDivided("#pragma omp parallel for\n" + overAll + "u[i] = 0;", "'i'");
}

TEST(SerialNests, TypeOfTheFunction) {
  expectObstacle("typedef float real;\n" + overAll + "u[i] = (real)v[i];",
                 "the type 'real' belongs to the function");
}

TEST(SerialNests, JumpOutOfTheLoop) {
  for (const char *jump : {"break;", "return 1;", "goto out;"})
    expectObstacle(overAll + "{ if (u[i] < 0) " + jump + " v[i] = 1; }\nout:;",
                   "this leaves the loop early");
  expectDivided(overAll + "switch (keys[i]) { case 0: u[i] = 0; break; default: u[i] = 1; }",
                "'i'");
}

TEST(SerialNests, CarriedScalar) {
  expectObstacle("double last = 0;\n" + overAll + "{ v[i] = last; last = u[i]; }",
                 "'last' carries a value from one iteration to the next");
}

TEST(SerialNests, IterationsThatWriteOneElement) {
  expectObstacle(overAll + "u[0] = v[i];", "its iterations may all write the same elements");
}

TEST(SerialNests, StoreOfPointers) {
  const std::string differ =
      "this stores to pointers or beside them, and those differ between ranks";
  expectObstacle(overAll + "rows[i] = &u[i];", differ);
  expectObstacle(overAll + "cells[i].value = 0;", differ);
}

} // namespace
} // namespace penumbra
