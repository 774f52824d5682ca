// Each slip gets one warning that names its cure, and the right programs nearest to it get none.
#include "tests/translator/Messages.h"

namespace penumbra {
namespace {

const std::string library =
    "int printf(const char *, ...), scanf(const char *, ...), rand(void), xmpc_node_num(void); "
    "void srand(unsigned); double fmax(double, double), sqrt(double); ";
const std::string printS = "\n@task on p[0]\nprintf(\"%g\", s);";
const std::string storeS = "\n" + overT + "v[i] = s;";

std::string sumLoop(const std::string &clause) {
  return "@loop on t[i] " + clause + "\nfor (int i = 0; i < 16; i++) ";
}

std::string program(const std::string &statements, const std::string &functions = "") {
  return library + functions + inMain("double s = 0;\n" + statements);
}

void expectOne(const std::string &source, const std::string &name, const std::string &cure) {
  const Outcome outcome = expectMessage(source, "warning", "[-Wxmp-" + name + "]");
  EXPECT_EQ(llvm::StringRef(outcome.messages).count("warning:"), 1U) << outcome.messages;
  EXPECT_TRUE(llvm::StringRef(outcome.said()).contains(cure)) << outcome.messages;
  std::string unmarked = source;
  llvm::erase(unmarked, '$');
  expectSilence(unmarked, {"-Wno-xmp-" + name});
}

TEST(Warnings, ForgottenReduction) {
  const auto expect = [](const std::string &source, const std::string &cure) {
    expectOne(source, "partial-result", cure);
  };
  expect(program(overT + "{ $s += u[i]; s += v[i]; }" + printS + storeS), "reduction(+:s)");
  expect(program(overT + "if (u[i] > s) $s = u[i];" + printS), "reduction(max:s)");
  expect(program(overT + "$s = s < u[i] ? s : u[i];" + storeS), "reduction(min:s)");
  expect(program("do { s = 0;\n@reflect (u)\n" + overT + "$s += u[i];\n} while (sqrt(s) > 1);"),
         "reduction(+:s)");
  expect(program("s = norm();" + printS, "double norm(void) { double sum = 0;\n" + overT +
                                             "$sum += u[i];\nreturn sqrt(sum); }\n"),
         "reduction(+:sum)");
  const std::string total = "void total(double *sum) { *sum = 0;\n" + overT;
  expect(program("total(&s);" + printS, total + "$*sum += u[i]; }\n"), "reduction(+:sum)");
  expectSilence(program("total(&s);\n@reduction (+:s)" + printS, total + "*sum += u[i]; }\n"));
  expect(program("struct sums all; add(&all); s = all.e;" + printS,
                 "struct sums { double e; }; void add(struct sums *to) {\n" + overT +
                     "$to->e += u[i]; }\n"),
         "reduce a local variable");
  expect(program(overT + "$n++;\n@task on p[0]\nprintf(n == 12 ? \"right\" : \"wrong\");"),
         "reduction(+:n)");

  expectSilence(
      program(overT + "n += u[i] < 0;\n@task on p[0]\nprintf(n ? \"wrong\" : \"right\");"));
  const std::string partial = overT + "s += u[i];\n";
  expectSilence(program(partial + "@reduction (+:s)" + printS));
  expectSilence(program(partial + "x = s;\n@reduction (+:x)" + printS));
  expectSilence(program(partial + "combine(&s);" + printS, "void combine(double *);"));
  expectSilence(program(partial + "printf(\"%d: %g\", xmpc_node_num(), s);"));
  expectSilence(program(partial + "s = 1;" + printS));
  expectSilence(program(overT + "{ s = u[i]; s += 1; v[i] = s; }" + printS));
}

TEST(Warnings, PlainArrayFilledInLoop) {
  const std::string readAll = "\nfor (int k = 0; k < 16; k++) s += local[k];" + printS;
  expectOne(program(overT + "$local[i] = i;" + readAll), "partial-result",
            "align 'local' with 't'");
  expectOne(program(overT + "$local[(int)u[i]]++;" + readAll), "partial-result",
            "reduction(+:local)");
  expectOne(program(overT + "$local[i] = i;\n@task on p[0]\nprintf(\"%g\", local[13]);"),
            "partial-result", "align 'local' with 't'");
  expectSilence(program(overT + "local[i] += i;\n" + overT + "u[i] = local[i];"));
  expectSilence(program(overT + "if (u[i] > 0) local[n++] = i;\n" + overT + "v[i] = n;"));
  expectSilence(program(overT + "if (n == 0) n = i;\n" + overT + "v[i] = i - n;"));
  expectSilence(program(overT + "local[i] = i;\n@reduction (+:local)" + readAll));
}

TEST(Warnings, SumAcrossInnerLoop) {
  const auto rows = [](const std::string &kind, const std::string &sum, const std::string &use) {
    return program("@loop on s[j][i] reduction(" + kind + ":x)\nfor (int j = 0; j < 16; j++) {\n" +
                   "double row = 0; for (int i = 0; i < 16; i++) " + sum + "\n" + use + "\n}");
  };
  expectOne(rows("max", "$row += a[j][i];", "x = fmax(x, row);"), "partial-result",
            "#pragma xmp reduction (+:row)");
  expectOne(rows("+", "$row += a[j][i];", "x += row * row;"), "partial-result", "(+:row)");
  expectSilence(rows("+", "row += a[j][i];", "x += row * j;"));
  expectSilence(rows("max", "row = fmax(row, a[j][i]);", "if (row > x) x = row;"));
  expectSilence(rows("max", "row += a[j][i];", "@reduction (+:row)\nx = fmax(x, row);"));
}

TEST(Warnings, ReductionKind) {
  expectOne(program(sumLoop("reduction(+:s)") + "$s = fmax(s, u[i]);"), "reduction-kind",
            "reduction(max:s)");
  expectOne(program(sumLoop("reduction(max:s)") + "if (s > u[i]) $s = u[i];"), "reduction-kind",
            "reduction(min:s)");
  expectOne(program(sumLoop("") + "$s *= u[i];\n@reduction (+:s)"), "reduction-kind",
            "reduction(*:s)");
  expectSilence(program(sumLoop("reduction(max:n)") + "n++;"));
  expectSilence(program(sumLoop("reduction(+:n)") + "n |= u[i] < 0;"));
  expectSilence(program(sumLoop("reduction(max:s)") + "if (!(u[i] <= s)) s = u[i];"));
}

TEST(Warnings, RepeatedReduction) {
  const std::string clause = sumLoop("reduction(+:s)") + "s += u[i];\n";
  const std::string steps = "for (int step = 0; step < 9; step++) {\n";
  expectOne(program(clause + "$@reduction (+:s)"), "repeated-reduction", "remove one");
  expectOne(program(steps + overT + "s += u[i];\n$@reduction (+:s)\n}"), "repeated-reduction",
            "set it to 0");
  expectSilence(program(steps + "s = 0;\n" + overT + "s += u[i];\n@reduction (+:s)\n}"));
  expectSilence(program(steps + clause + "}"));
  expectSilence(program(clause + "s -= x;\n@reduction (+:s)"));
  expectSilence(program(clause + "@reduction (max:s)"));
  expectSilence(program(clause + "@reduction (+:s) on p[0]"));
  expectSilence(program(sumLoop("reduction(max:s)") + "s = fmax(s, u[i]);\n@reduction (+:s)"));
  expectSilence(inMain("double y = 0;\n@loop on s[j][*] reduction(+:y)\n"
                       "for (int j = 0; j < 16; j++) y += j;\n@reduction (+:y)"));
  expectSilence(
      program(steps + "double own = 0;\n" + overT + "own += u[i];\n@reduction (+:own)\n}"));
}

TEST(Warnings, GlobalSize) {
  const std::string fill = "void fill(double *f, int m) { while (m--) f[m] = 1; }\n";
  expectOne(program("fill($v, 16); fill(u, 16);", fill), "global-size", "align 'f' with 't'");
  expectOne(program("zero($a);", "void zero(double f[16][16]) { f[15][15] = 0; }\n"), "global-size",
            "align 'f' with 's'");
  expectSilence(program("fill(v, n); fill(v, 4); fill(local, 16);", fill));
  const std::string aligned =
      "void inner(double *f, int m) {\n@align f[i] with t[i]\n" + overT + "f[i] = m; }\n";
  expectSilence(program("inner(v, 16); outer(v, 16); elsewhere(v, 16);",
                        aligned + "void outer(double *f, int m) { inner(f, m); }\n"
                                  "void elsewhere(double *, int);\n"));
}

TEST(Warnings, CarriedValue) {
  expectSilence(program("double lost = 0;\n" + sumLoop("reduction(+:s)") +
                        "{ double y = u[i] - lost, z = s + y; lost = z - s - y; s = z; }" +
                        printS));
  expectOne(program(overT + "{ u[i] = $s; v[i] = s; s += 0.5; }" + printS), "carried-value",
            "compute 's' from the loop's variable");
  expectOne(program(overT + "{ v[i] = u[i] - $s; s = u[i]; }"), "carried-value", "compute 's'");
  expectSilence(program(overT + "{ s = i; s += 0.5; u[i] = s; }"));
  expectSilence(program("int k = 0;\n" + overT + "local[k++] = u[i];"));
  expectSilence(program("s = xmpc_node_num();\n" + overT + "u[i] = s++;"));
}

TEST(Warnings, MissingBroadcast) {
  expectOne(program("@task on t[15]\n$s = u[15];" + storeS), "missing-bcast",
            "#pragma xmp bcast (s) from t[15]");
  expectOne(program("@task on t[15]\n$s = u[15];" + printS), "missing-bcast", "bcast (s)");
  expectOne(program("$scanf(\"%lf\", &s);" + storeS), "missing-bcast", "#pragma xmp bcast (s)");
  expectOne(program("@task on p[0]\n$scanf(\"%d\", &n);\n@template_fix later[n]"), "missing-bcast",
            "bcast (n) from p[0]");
  expectSilence(program("scanf(\"%lf\", &s);\n@bcast (s)" + storeS));
  expectSilence(program("@task on t[0]\ns = u[0];" + printS));
  expectSilence(program("@task on p[0]\ns = 0.5;\n@task on p[1]\ns = 1.5;" + storeS));
}

TEST(Warnings, SameRandomNumbers) {
  expectOne(program("srand(1);\n" + overT + "u[i] = $rand() + rand();"), "same-random", "own seed");
  expectOne(program(overT + "u[i] = $noise();", "double noise(void) { return rand(); }\n"),
            "same-random", "own seed");
  expectOne(
      program("unsigned seed = 1;\n" + overT + "u[i] = $rand_r(&seed);", "int rand_r(unsigned *);"),
      "same-random", "own seed");
  const std::string own = "static unsigned state = 1;\n"
                          "double next(void) { state = 69069 * state + 1; return state; }\n";
  expectOne(program(overT + "u[i] = $next();", own), "same-random", "own seed");
  expectSilence(program(overT + "{ state = i; u[i] = next(); }", own));
  expectSilence(program("int me = xmpc_node_num(); srand(me + 1);\n" + overT + "u[i] = rand();"));
  expectSilence(program(overT + "{ srand(i); u[i] = rand(); }"));
}

TEST(Warnings, InPlaceSweep) {
  const std::string reflect = "@reflect (u, a)\n";
  expectOne(program(reflect + overT + "u[i] = $u[i - 1] + u[i - 2] + u[i + 1];"), "in-place-sweep",
            "second array");
  expectOne(program(reflect + overS + "a[j][i] = $a[j - 1][i] + a[j][i - 1];"), "in-place-sweep",
            "red and black");
  expectSilence(program(reflect + overT + "u[i] = u[i + 1];"));
  const std::string cells = "struct { int level[2]; } cells[16];\n@align cells[i] with t[i]\n"
                            "@shadow cells[1]\n@reflect (cells)\n" +
                            overT;
  expectSilence(program(cells + "cells[i].level[1] = cells[i - 1].level[0];"));
  expectOne(program(cells + "cells[i].level[1] = $cells[i - 1].level[1];"), "in-place-sweep",
            "second array");
  expectSilence(
      program(reflect + "@loop on t[i] stale\nfor (int i = 1; i < 16; i++) u[i] = u[i - 1];"));
  expectSilence(program(reflect + "@loop on t[i]\nfor (int i = 15; i < 16; i++) u[i] = u[i - 1];"));
  expectSilence(program(reflect + overS + "if ((i + j) % 2) a[j][i] = a[j - 1][i];"));
  expectSilence(program(reflect +
                        "@loop on s[j][i]\nfor (int j = 1; j < 15; j++) "
                        "for (int i = 1 + j % 2; i < 15; i += 2) a[j][i] = a[j - 1][i];"));
}

TEST(Warnings, ReductionInTask) {
  const std::string total = "double total(void) { double s = 0;\n" + sumLoop("reduction(+:s)") +
                            "s += u[i];\nreturn s; }\n";
  expectOne(program("@task on p[0]\nprintf(\"%g\", $total());", total), "reduction-in-task",
            "above the task");
  expectSilence(program("s = total();" + printS, total));
}

TEST(Warnings, LoopInTask) {
  expectOne(program("@task on p[0]\n{\n$" + overT + "printf(\"%g\", u[i]); }"), "loop-in-task",
            "'gmove'");
  expectSilence(
      program("@task on p[0]\n{\n@loop on t[i]\nfor (int i = 0; i < 2; i++) u[i] = 0; }"));
}

TEST(Warnings, LostWrite) {
  const std::string read = "\n" + overT + "v[i] = u[i];";
  expectOne(inMain(overT + "{ u[i] -= v[i]; $u[i + 1] += v[i]; }" + read), "lost-write",
            "reduce_shadow (u)");
  expectOne(inMain(overT + "$u[i + 1] = v[i];" + read), "lost-write", "loop on t[i + 1]");
  expectSilence(inMain(overT + "u[i + 1] += v[i];\n@reduce_shadow (u)" + read));
  expectSilence(inMain(overT + "{ u[i] = i; u[i + 1] = i + 1; }" + read));
  expectSilence(inMain(overT + "u[i + 1] = i;\n" + overT + "v[i] = u[i + 1];"));
}

TEST(Warnings, LoopExit) {
  expectOne(program(overS + "{ if (a[j][i] < 0) $break; b[j][i] = 1; }"), "loop-exit", "'min'");
  expectSilence(program(overS + "{ if (i > j) break; b[j][i] = 1; }"));
  expectSilence(program(overS + "{ if (a[j][i] < 0) { n = 1; break; } b[j][i] = 1; }"));
}

TEST(Warnings, OneForEachShadow) {
  expectOne(program("@reflect (u)\n" + overT + "v[i] = $u[i + 3];\n" + overT + "v[i] = u[i - 4];"),
            "beyond-shadow", "widen the shadow to [4]");
  expectOne(inMain(overT + "v[i] = $u[i + 1];\n" + overT + "v[i] = u[i - 1];"), "missing-reflect",
            "reflect (u)");
}

TEST(Errors, ReductionOfPointer) {
  expectErrorInMain(sumLoop("reduction(+:$pointer)") + "pointer[i % 4]++;", "pointer[0:n]");
  expectErrorInMain(sumLoop("") + "*(pointer + i % 4) += 1;\n@reduction (+:$pointer)",
                    "pointer[0:n]");
  expectSilence(inMain(sumLoop("reduction(+:pointer)") + "pointer[0]++;"));
}

TEST(Errors, PointerWithoutRowLength) {
  expectError("struct grid { double (*m)[]; };\n@align $grid.m[j][*] with t[j]", "length of a row");
}

TEST(Errors, DirectiveCalledByThreads) {
  const std::string outer = "\n}\nvoid outer(void) { inner(); }\n";
  const std::string inner = "void inner(void) {\n@reflect (u)" + outer;
  expectError("void inner(void) {\n$@reflect (u)" + outer +
                  inMain("#pragma omp parallel\nouter();"),
              "would be run by every thread");
  expectSilence(inner + inMain("#pragma omp parallel\n{\n#pragma omp single\nouter();\n}"));
  expectSilence(inner + inMain("#pragma omp parallel\nif (n == 0) outer();"));
}

} // namespace
} // namespace penumbra
