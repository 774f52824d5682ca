// What -fxmp-sums refuses. tests/programs/sums has what it computes.
#include "tests/translator/Messages.h"

namespace penumbra {
namespace {

const std::string sumOverT = "@loop on t[i] reduction(+:x)\nfor (int i = 0; i < 16; i++) ";
const std::string sumOverS = "@loop on s[j][i] reduction(+:x)\nfor (int j = 0; j < 16; j++) ";

void expectRefusal(const std::string &kind, const std::string &statements,
                   const std::string &message) {
  expectMessage(inMain(statements), "error", message, {"-w", "-fxmp-sums=" + kind});
}

TEST(Sums, ExactNeedsToSeeEveryTerm) {
  const std::string unseen = "-fxmp-sums=exact cannot see the terms of 'x': ";
  for (const char *body : {"$x = u[i];", "$x = u[i] - x;", "$x = 2 * x + u[i];", "x += $x * u[i];",
                           "v[i] = $x += u[i];", "if ($x < 1) x += u[i];", "$x = (float)x + u[i];",
                           "v[i] = ({ $x += u[i]; });", "if ($x++) n = 1;"})
    expectRefusal("exact", sumOverT + body, unseen + "the nest may only add to it");
  expectRefusal("exact", "void elsewhere(double);\n" + sumOverT + "$elsewhere(u[i]);",
                unseen + "this call may change it");
  expectRefusal("exact", "double *alias = &x;\n" + sumOverT + "$*alias += u[i];",
                unseen + "this store may change it");
  expectRefusal("exact", sumOverT + "{\n$#pragma omp task\nx += u[i]; }",
                unseen + "OpenMP's 'task' hides them");
}

TEST(Sums, ExactTakesNothingWiderThanDouble) {
  expectRefusal("exact", sumOverT + "x += $u[i] * 1.0L;", "for a term of type 'long double'");
  expectRefusal("exact",
                "long double y = 0;\n@loop on t[i] reduction(+:$y)\nfor (int i = 0; i < 16; i++) "
                "y += u[i];",
                "-fxmp-sums=exact is not implemented for 'long double'");
}

TEST(Sums, SerialNeedsBlocksThatAllNodesReach) {
  const std::string unordered = "-fxmp-sums=serial cannot put the terms of 'x' in order: ";
  const std::string inner = "for (int i = 0; i < 16; i++) x += a[j][i];";
  expectRefusal("serial", "@loop on c[i] reduction(+:x)\n$for (int i = 0; i < 16; i++) x += w[i];",
                unordered + "this loop is cyclic");
  expectRefusal("serial", "@loop on t[2 * i] reduction(+:x)\n$for (int i = 0; i < 8; i++) x += i;",
                unordered + "this loop's subscript is not of the form");
  expectRefusal("serial", sumOverS + "$if (n) " + inner, unordered + "a divided loop stands under");
  expectRefusal("serial", sumOverS + "{ if (n) $continue; " + inner + " }",
                unordered + "this jump may skip");
}

TEST(Sums, OtherReductionsAreLeftAlone) {
  for (const char *flag : {"-fxmp-sums=exact", "-fxmp-sums=serial"})
    expectSilence(inMain("@loop on c[i] reduction(+:n) reduction(*:x)\n"
                         "for (int i = 0; i < 16; i++) n += i, x *= w[i];"),
                  {flag});
}

} // namespace
} // namespace penumbra
