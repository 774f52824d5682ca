// What -fxmp-auto-reflect and -fxmp-optimize decide, as -Rxmp and the errors tell it.
#include "tests/translator/Translation.h"

namespace penumbra {
namespace {

using llvm::StringRef;

constexpr const char *moreArrays = R"(
double f[16], g[16], h[16], m[16][16], o[16][16], r[16][16], planes[2][16], plain[16];
double cube[16][2][16];
int picks[16];
struct { double now, next; } cells[16];
@align [i] with t[i] :: f, g, h, picks, cells
@align [j][i] with s[j][i] :: m, o
@align r[i][*] with t[i]
@align cube[i][*][*] with t[i]
@align planes[*][i] with t[i]
static const int cx[3] = {0, 2, -1};
#line 1
)";

struct Case {
  std::string source, expected;
};

std::string messagesFor(const std::string &source, const char *flag) {
  return translateSource(moreArrays + source, {flag}).said();
}

/// ` & ` separates expectations. One that starts with `!` must not be said.
void expectAll(const char *flag, const std::vector<Case> &cases) {
  for (const auto &[source, expected] : cases) {
    const std::string said = messagesFor(source, flag);
    SCOPED_TRACE(testing::Message() << source << said);
    for (StringRef text : llvm::split(expected, " & ")) {
      const bool isWanted = !text.consume_front("!");
      EXPECT_EQ(StringRef(said).contains(text), isWanted) << text.str();
    }
    EXPECT_EQ(StringRef(said).contains("error: "), StringRef(expected).starts_with("error: "));
  }
}

std::string line(const std::string &body, const std::string &range = "int i = 0; i < 16; i++") {
  return "\n@loop on t[i]\nfor (" + range + ") { " + body + " }\n";
}
std::string inner(const std::string &body) { return line(body, "int i = 2; i < 14; i++"); }
std::string plane(const std::string &body) {
  return "\n@loop on s[j][i]\nfor (int j = 1; j < 15; j++) for (int i = 1; i < 15; i++) { " + body +
         " }\n";
}
std::string inTime(const std::string &statements) {
  return inMain("for (int time = 0; time < n; time++) {\n" + statements + "\n}");
}

TEST(Inference, ReadsEveryFormOfSubscript) {
  expectAll(
      "-fxmp-auto-reflect",
      {
          {inMain(inner("g[i] = f[1 + i] + f[i - 2];")), "reflect (f) width(2:1)'"},
          {inMain(inner("for (int d = -1; d < 3; d++) g[i] += f[i + d];")), "width(1:2)"},
          {inMain(inner("for (int k = i - 1; k <= i + 1; k++) g[i] += f[k];")), "width(1)"},
          {inMain("for (int d = 0; d < 3; d++) {" + inner("g[i] += f[i - cx[d]];") + "}"),
           "width(2:1)"},
          {inMain(inner("const int near[] = {i - 1, i + 2}; g[i] = f[near[n]];")), "width(1:2)"},
          {inMain(inner("g[i] = f[x > 0 ? i - 1 : i + 1];")), "width(1)"},
          {inMain(inner("g[i] = f[i + (x > 0) - 2 * (x < 0)];")), "width(2:1)"},
          {inMain(line("g[i] = f[i > 0 ? i - 1 : 0] + f[i + 2 > 15 ? 15 : i + 2];")), "width(1:2)"},
          {inMain(line("g[i] = f[i == 0 ? 1 : i - 1];")), "width(1)"},
          {inMain(line("for (int k = i < 2 ? 0 : i - 2; k <= i; k++) g[i] += f[k];")),
           "width(2:0)"},
          {inMain("int up;" +
                  inner("switch (n) { case 0: up = i - 1; break; default: up = i + 1; } "
                        "g[i] = f[up];")),
           "width(1)"},
          {inMain(line("g[i] = f[(i + 1) % 16] + f[(i + 14) % 16];")), "width(/periodic/2:1)"},
          {inMain(line("g[i] = f[(i - 1) & 15];", "unsigned i = 0; i < 16; i++")), "/periodic/1:0"},
          {inMain(line("g[i] = f[((i - 1) % 16 + 16) % 16];")), "/periodic/1:0"},
          {inMain(line("g[i] = f[i == 15 ? 0 : i + 1];")), "/periodic/0:1"},
          {inMain(line("g[i] = i == 0 ? f[15] : f[i - 1];")), "/periodic/1:0"},
          {inMain(line("int k = i - cx[n]; if (k < 0) k += 16; if (k > 15) k -= 16; g[i] = f[k];")),
           "/periodic/2:1"},
          {inMain(line("g[i] = f[(i + 1) % n];", "int i = 0; i < n; i++")), "/periodic/0:1"},
          {inMain(inner("g[i] = f[(i + 1) % 16];")), "width(0:1)"},
          {"int clamp(int k) { if (k < 0) return 0; return k > 15 ? 15 : k; }\n"
           "double at(int k) { return f[clamp(k)]; }\n" +
               inMain(line("g[i] = at(i - 1) + at(i + 2);")),
           "width(1:2)"},
          {inMain(plane("o[j][i] = m[j - 1][i] + m[j][i + 1];")), "width(1:0, 0:1) orthogonal"},
          {inMain(plane("o[j][i] = m[j - 1][i + 1];")), "width(1:0, 0:1)'"},
          {inMain(line("for (int k = 0; k < 16; k++) g[i] += r[(i + 1) % 16][(k + 1) % 16];")),
           "width(/periodic/0:1, /periodic/0:1)"},
          {inMain("@array on t[1:14]\ng[1:14] = f[0:14] + f[2:14];"), "reflect (f) width(1)"},
          {inMain("@loop on t[i] expand(1)\nfor (int i = 1; i < 15; i++) g[i] = f[i + 1];"),
           "width(0:2)"},
          {inMain("@loop on s[0][i]\nfor (int i = 0; i < 16; i++) m[0][i] = m[1][i];"),
           "width(0:1, 0)', if another node owns"},
          {inMain(line("g[i] = f[i + 1];", "int i = 1; i < 3; i++")), "if another node owns"},
          {inMain("for (int k = 0; k < 3; k++) { const int d = cx[k];" +
                  line("g[i] += f[(i - d + 16) % 16];") + "}"),
           "width(/periodic/2:1)"},
          {inMain("int d; d = x > 0 ? 1 : -2;" + inner("g[i] = f[i + d];")), "width(2:1)"},
          {inMain("double *z;\n@align z[:] with later[:]\n@template_fix later[1:20]\nz = "
                  "xmp_malloc(xmp_desc_of(z), 20);\n@loop on later[i]\nfor (int i = 1; i < 20; "
                  "i++) x += z[i];")
               .insert(0, "void *xmp_malloc();"),
           "width(0:1)"},
          {"double left(int);" + inMain(inner("g[i] = left(i);")), "reflect (u) width(2)"},
          {inMain(inner("f[i + 1] += 1;") + "@reduce_shadow (f) width(1)"), "shadow f[1]"},
          {inMain("@task on t[7]\nx = f[8];"), "width(0:1)', if another node owns"},
          {"void *xmp_malloc();" + inMain("double *z;\n@align z[:] with later[:]\n@template_fix "
                                          "later[n]\nz = xmp_malloc(xmp_desc_of(z), n);\n@loop on "
                                          "later[i]\nfor (int i = 1; i < n; i++) x += z[i - 1];"),
           "width(1:0)"},
          {inMain("@align pointer[i] with t[i]" + line("g[i] = pointer[i >= 2 ? i - 2 : i + 14];")),
           "width(/periodic/2:0)"},
          {inMain("@align pointer[i] with later[i]\n@loop on later[i]\nfor (unsigned long i = 0; i "
                  "<= n - 1UL; i++) x += pointer[i == 0 ? n - 1UL : i - 1] + pointer[i == n - 1 ? "
                  "0 : i + 1];"),
           "width(/periodic/1)"},
          {inMain(line("g[i] = f[(i + 15) % 16];") +
                  line("g[i] += f[i - 1];", "int i = n < 1 ? 1 : n; i < 16; i++")),
           "/periodic/1:0"},
          {inMain(inner("g[i] = u[i + 1];")), "reflect (u) width(0:1)"},
          {inMain("@reflect (u)" + inner("g[i] = u[picks[i]];")), "!inferred"},
          {"@shadow f[*]\n" + inMain(line("g[i] = f[picks[i]];")), "reflect (f)'"},
          {inMain(inner("f[i + 1] += 1;") + "@reduce_shadow (f)"), "shadow f[0:1]"},
          {inMain(inner("x += sizeof(char[picks[i - 2]]);")), "reflect (picks) width(2:0)"},
          {inMain(inner("typedef char bytes[picks[i + 1]];")), "reflect (picks) width(0:1)"},
          {"@shadow r[1][0]\nvoid row(const double *);" + inMain(inner("row(r[i]);")),
           "reflect (r) width(1, 0)"},
          {"@shadow r[0][0]\nvoid row(double *);" + inMain(inner("row(r[i]);")), "!reflect (r)"},
          {"double modf(double, double *);" + inMain(inner("modf(x, &f[i]);")), "!inferred"},
          {inMain(line("double *row = &r[i][0]; for (int k = 0; k < n; k++) g[i] += row[k];")),
           "!inferred"},
      });
}

TEST(Inference, RefusesWhatItCannotProve) {
  const char *unbounded = "error: cannot infer the halo of 'f': subscript 1 is not";
  const char *inPlace = "error: this reads a neighbour's element of";
  expectAll(
      "-fxmp-auto-reflect",
      {
          {inMain(line("g[i] = f[0];")), unbounded},
          {inMain(line("g[i] = f[15 - i];")), unbounded},
          {inMain(line("g[i] = f[n - 1 - i];", "int i = 0; i < n; i++")), unbounded},
          {inMain(line("g[i] = f[i / 2];")), unbounded},
          {inMain(line("g[i] = f[i + n];")), unbounded},
          {inMain(line("for (int k = 0; k < 16; k++) g[i] += f[k];")), unbounded},
          {inMain(line("int k = i; while (x < k) k--; g[i] = f[k];")), unbounded},
          {inMain(line("g[i] = f[(i - 1) % 15];", "unsigned i = 0; i < 15; i++")), unbounded},
          {inMain(line("g[i] = f[(i + 1) % 8];", "int i = 0; i < 8; i++")),
           "error: this subscript wraps round at 8"},
          {inMain(inner("const double *at = &f[i]; g[i] = at[-1];")),
           "error: this reads a neighbour's"},
          {inMain(inner("const double *at = &r[i][0]; g[i] = at[16];")), "error: cannot infer"},
          {inMain(inner("const double *at = &r[i][0]; g[i] = at[picks[i]];")),
           "error: cannot infer"},
          {inMain(inner("const double *at = &cells[i].next; g[i] = at[2];")),
           "error: cannot infer the halo of 'cells'"},
          {inMain(inner("double *at = &f[i]; at[n] = 1;")), "error: cannot infer"},
          {"void row(const double *);" + inMain(inner("row(r[i]);")),
           "error: cannot infer the halo of 'r': this function may go"},
          {"@shadow r[1][0]\nvoid row(double *);" + inMain(inner("row(r[i]);")),
           "error: cannot infer the halo of 'r': this function may go"},
          {"void other(void);" + inMain(line("other(); g[i] = f[(i + 1) % n];")), unbounded},
          {inMain("int k = 16, *alias = &k;" + line("*alias = 9; g[i] = f[(i + 1) % k];")),
           "error: cannot infer"},
          {inMain("@task on t[7]\nf[picks[7]] = 1;"), unbounded},
          {inMain("double *at = &f[3];" + inner("g[i] = at[i];")), "error: cannot infer"},
          {inMain(line("g[i] = f[(i + 1) % 16] + f[i + 1];")),
           "error: this goes beyond the upper end"},
          {inMain(inner("f[i + 1] = 1;")),
           "error: this writes an element of 'f' that another node"},
          {inMain(inner("g[i] = u[i + 3];")), "error: this needs the shadow [0:3]"},
          {inMain("@loop on c[i]\nfor (int i = 1; i < 16; i++) x += w[i - 1];"),
           "error: cannot infer"},
          {inMain("pointer = f; pointer[0] = 1;" + inner("g[i] = f[i + 1];")),
           "error: 'f' is used as plain memory"},
          {"extern double far[16];\n@align far[i] with t[i]\n" +
               inMain(inner("g[i] = far[i + 1];")),
           "error: 'far' is shared with other files"},
          {"double next(int k) { return f[k + 1]; }\ndouble (*pick)(int) = next;" +
               inMain(inner("g[i] = pick(i);")),
           "error: cannot infer the halo of 'f': this call is indirect"},
          {"double sum(int k, int d) { return d ? f[k + d] + sum(k, d - 1) : 0; }" +
               inMain(inner("g[i] = sum(i, 2);")),
           "error: cannot infer the halo of 'f': this call is indirect or recursive"},
          {inMain("@task on t[7]\nx = f[7 + n];"), unbounded},
          {inMain("for (int d = -2; d < 2; d++) {" + inner("g[i] = f[i + i % d];") + "}"),
           unbounded},
          {inMain(inner("f[i + 1] += f[i];") + "@reduce_shadow (f)"),
           "error: this reads 'f' while the nest adds"},
          {inMain(inner("f[i + 2] += 1;") + "@reduce_shadow (f) width(1)"),
           "error: no 'reduce_shadow' collects"},
          {inMain(line("f[(i + 1) % 16] += 1;") + "@reduce_shadow (f)"),
           "error: no 'reduce_shadow' collects"},
          {inMain("int d = 1; if (x > 0) d += 1;" + inner("g[i] = f[i + d];")), unbounded},
          {inMain(inner("f[i] = f[i - 1];")), inPlace},
          {inMain(line("f[i] = f[i - 2];", "int i = 2; i < 16; i += 2")), inPlace},
          {inMain(plane("if ((i + j) % 2 == n) m[j][i] = m[j - 1][i + 1];")), inPlace},
          {"void smooth(double to[16], double from[16]) {\n@align [i] with t[i] :: to, from" +
               inner("to[i] = from[i - 1];") + "}" + inMain("smooth(f, f);"),
           inPlace},
      });
}

TEST(Inference, AllowsUpdatesInPlaceOfOtherElements) {
  expectAll(
      "-fxmp-auto-reflect",
      {
          {inMain(line("f[i] = f[i - 1] + f[i + 1];", "int i = 1; i < 15; i += 2")), "width(1)"},
          {inMain(plane("if ((i + j) % 2 != n) continue; m[j][i] = m[j - 1][i] + m[j][i + 1];")),
           "orthogonal"},
          {inMain(plane("if ((i + j) & 1) m[j][i] = m[j - 1][i];")), "width(1:0, 0)"},
          {inMain(inner("for (int k = 1 + (i + n) % 2; k < 15; k += 2) r[i][k] = r[i - 1][k];")),
           "width(1:0, 0)"},
          {inMain(inner("planes[1 - n][i] = planes[n][i - 1];")), "width(0, 1:0)"},
          {inMain(inner("planes[(n + 1) % 2][i] = planes[n % 2][i - 1];")), "width(0, 1:0)"},
          {inMain(inner("cells[i].next = cells[i - 1].now;")), "width(1:0)"},
      });
}

std::string rows(const std::string &body, const std::string &clauses = "") {
  return "\n@loop on t[i] " + clauses + "\nfor (int i = 1; i < 15; i++) " + body + "\n";
}

TEST(Inference, RunsSweepsAsPipelines) {
  const std::string alongK = "for (int k = 1; k < 15; k++) ";
  expectAll(
      "-fxmp-auto-reflect",
      {
          {inMain(rows(alongK + "r[i][k] = r[i - 1][k] + r[i][k + 1];")),
           "pipeline, in blocks of the loop over 'k'"},
          {inMain(plane("m[j][i] = m[j - 1][i] + m[j][i - 1];")), "blocks of the loop over 'i'"},
          {inMain(plane("m[j][i] -= m[j][i - 1];")), "blocks of the loop over 'j'"},
          {inMain(plane("if ((i + j) % 2 == n) m[j][i] = m[j - 1][i - 1];")), "pipeline"},
          {inMain("double y = 0;" + rows(alongK + "y += r[i][k] = r[i - 1][k];", "reduction(+:y)")),
           "pipeline"},
          {inMain(rows("for (int k = 0; k < 2; k++) for (int l = 0; l < 16; l++) "
                       "cube[i][k][l] = cube[i - 1][k][l];")),
           "blocks of the loop over 'l'"},
          {inMain(inner("f[i] = f[i + 1];")), "reflect (f) width(0:1) & !pipeline"},
      });
}

TEST(Inference, SaysWhyASweepIsNoPipeline) {
  const std::string alongK = "for (int k = 1; k < 15; k++) ", step = "r[i][k] = r[i - 1][k];";
  const auto expectRefusal = [](const std::string &source, const char *cause) {
    const std::string said = messagesFor(source, "-fxmp-auto-reflect");
    EXPECT_TRUE(StringRef(said).contains("error: this reads a neighbour's element")) << said;
    EXPECT_TRUE(StringRef(said).contains(cause)) << source << said;
  };
  expectRefusal(inMain(inner("f[i] = f[i - 1];")), "no second loop to cut");
  expectRefusal(inMain(rows(alongK + "r[i][k] = r[i - 1][k + 1];")),
                "across the loop over 'i' and against the order of the loop over 'k'");
  expectRefusal(inMain(plane("m[j][i] = m[j + 1][i - 1];")), "against the order");
  expectRefusal(inMain("\n@loop (i) on t[i]\nfor (int turn = 0; turn < 3; turn++)"
                       "for (int i = 1; i < 15; i++)" +
                       alongK + step),
                "across the loop over 'turn'");
  expectRefusal(inMain(rows("for (int k = 14; k > 0; k--) r[i][k] = r[i - 1][k - 1];")),
                "against the order of the loop over 'k'");
  expectRefusal(inMain(rows(alongK + "r[i][k] = r[(i + 14) % 16][k];")), "wraps round");
  expectRefusal(inMain(rows("for (int k = 0; k < i; k++) " + step)), "is not known above the nest");
  expectRefusal(inMain(rows(alongK + "r[i][15 - k] = r[i - 1][15 - k];")), "no subscript of 'r'");
  expectRefusal(inMain(rows("{ r[i][0] = 1;" + alongK + step + "}")), "holds all its work");
  expectRefusal(inMain("double y = 0;" + rows(alongK + "y += " + step)),
                "the value of 'y' outlasts");
  expectRefusal(inMain("double y = 0;" + rows(alongK + "y = " + step) + "n = y;"),
                "the value of 'y' outlasts");
  expectRefusal(inMain("double y = 0;" + rows("{ y++;" + alongK + step + "}", "reduction(+:y)")),
                "holds all its work");
  expectRefusal(inMain(rows(alongK + "plain[k] = " + step)), "it stores to 'plain[k]'");
  expectRefusal("void note(int);" + inMain(rows(alongK + "{ note(k);" + step + "}")),
                "the effects of the call");
  expectRefusal(inMain(rows(alongK + step, "expand(-1)")), "its directive changes the blocks");
  expectRefusal(inMain("double y = 0; int at;" + rows(alongK + step, "reduction(firstmax:y/at/)")),
                "its reduction has locations");
  expectRefusal(inMain(rows(alongK + step, "reduction(+:x)")),
                "it reduces 'x', which is no local scalar");
  expectRefusal(inMain(rows(alongK + "{\n@barrier on t[i]\n" + step + "}")),
                "it holds another directive");
  expectRefusal(inMain(rows(alongK + "{ if (x > k) break;" + step + "}")),
                "the turns of the loop over 'k' cannot be counted");
  expectRefusal("@shadow r[*][0]\n" + inMain(rows(alongK + step)), "full shadow");
}

TEST(Optimiser, LetsReductionsShareAMessageIfNothingNotices) {
  const auto sum = [](const std::string &variable, const std::string &term = "u[i]") {
    return rows(variable + " += " + term + ";", "reduction(+:" + variable + ")");
  };
  const auto around = [&](const std::string &between) {
    return "void note(void);" + inMain("double y = 0, z = 0;" + sum("y") + between + sum("z"));
  };
  const char *shares = "shares the message of the reduction", *isAlone = "!shares the message";
  expectAll(
      "-fxmp-optimize",
      {
          {around(""), shares},
          {around("x = 2 * n;"), shares},
          {around("@reflect (u)" + inner("v[i] = u[i - 1];")), shares},
          {around("x = y;"), isAlone},
          {around("y = 0;"), isAlone},
          {around("note();"), isAlone},
          {around("if (n) return 0;"), isAlone},
          {around("again: ;"), isAlone},
          {around("@barrier"), isAlone},
          {around(inner("note();")), isAlone},
          {"int box:[*];" + around(""), isAlone},
          {inMain("volatile double y = 0;\n@reduction (+:y)\n@reduction (max:n)\n"), isAlone},
          {inMain("@reduction (+:plain[0:n])\n@reduction (max:n)\n"), isAlone},
          {inMain("double y = 0;" + sum("y") +
                  "\n@loop on c[i] reduction(+:n)\nfor (int i = 0; i < 9; i++) n++;"),
           isAlone},
          {around(inner("v[i] = y;")), isAlone},
          {inMain("double y = 0;" + sum("y") + sum("x", "y * u[i]")), isAlone},
          {inMain("double y = 0, *at = &y;" + sum("y") + sum("x", "*at")), isAlone},
          {inMain("double y = 0, z = 0; {" + sum("z") + "double z = 1;" + sum("y") + "}"), isAlone},
          {inMain("double y = 0;" + sum("y") +
                  "\n@loop on s[3][i] reduction(+:n)\nfor (int i = 0; i < 9; i++) n++;"),
           isAlone},
          {inMain("@reduction (+:x)\n@reduction (max:n)\n"), shares},
          {inMain("@reduction (min:x)\n@reduction (max:x)\n"), isAlone},
          {inMain("@reduction (+:x) on t[0:4]\n@reduction (max:n)\n"), isAlone},
          {inMain("@reduction (+:x) async(1)\n@reduction (max:n)\n@wait_async (1)\n"), isAlone},
      });
}

TEST(Optimiser, KeepsTheMessagesOfExactSumsApart) {
  const std::string source = inMain("double y = 0, z = 0;" + rows("y += u[i];", "reduction(+:y)") +
                                    rows("z += v[i];", "reduction(+:z)"));
  const auto shares = [&](std::vector<std::string> flags) {
    const Outcome outcome = translateSource(source, std::move(flags));
    EXPECT_TRUE(outcome.translation) << outcome.messages;
    return StringRef(outcome.said()).contains("shares the message");
  };
  EXPECT_TRUE(shares({"-fxmp-optimize"}));
  EXPECT_FALSE(shares({"-fxmp-optimize", "-fxmp-sums=exact"}));
}

TEST(Inference, SharesOneShadowAmongTheNamesOfOneStorage) {
  const std::string swapped =
      "void *xmp_malloc();\nvoid swap(double **y, double **z) { double *k = *y; *y = *z; *z = k; "
      "}\n" +
      inMain("double *one, *two;\n@align [i] with t[i] :: one, two\n"
             "one = xmp_malloc(xmp_desc_of(one), 16); two = xmp_malloc(xmp_desc_of(two), 16);" +
             inner("two[i] = one[i + 1];") + "swap(&one, &two);");
  expectAll("-fxmp-auto-reflect", {{swapped, "shadow two[0:1]"}, {swapped, "!shadow f"}});
}

constexpr const char *sentInFull = "!trimmed & !not sent";

TEST(Optimiser, TrimsWhatNothingReads) {
  const std::string below = inner("v[i] = u[i - 1];"), both = inner("v[i] = u[i - 2] + u[i + 2];");
  expectAll("-fxmp-optimize",
            {
                {inMain("@reflect (u)" + below), "trimmed to 'reflect (u) width(1:0)'"},
                {inMain("@reflect (u, a)" + below), "'a' is not sent"},
                {inMain("@reflect (a)" + plane("b[j][i] = a[j - 1][i] + a[j][i + 1];")),
                 "width(1:0, 0:1) orthogonal"},
                {inMain("@reflect (u)" + below + "u[3] = 0;\n@reflect (u)" + both), "width(1:0)"},
                {inMain("@reflect (u)" + below + "if (n) {\nu[3] = 0;\n@reflect (u)\n}" + both),
                 sentInFull},
                {inMain("@reflect (u)" + below + "x = u[n];"), sentInFull},
                {"int k; double at(int i) { return u[i + k]; }" +
                     inMain("for (int k = -1; k < 0; k++) {\n@reflect (u)" +
                            inner("v[i] = at(i);") + "}"),
                 sentInFull},
                {"@shadow r[1][0]\n" +
                     inMain("@reflect (r)" + inner("double z[3][16]; __builtin_memcpy(z, &r[i - "
                                                   "1][0], sizeof z); v[i] = z[2][0];")),
                 sentInFull},
                {"typedef double pair __attribute__((vector_size(16)));" +
                     inMain("@reflect (u)" + inner("v[i] = (*(pair *)&u[i])[1];")),
                 "!not sent"},
                {inMain("@reflect (u)" + below + "@reduce_shadow (u)"), sentInFull},
                {"void other(void);" + inMain("@reflect (u)" + below + "other();"), sentInFull},
                {"void step(void) {\n@reflect (u)" + below + "}", sentInFull},
                {"void late(void) {" + both + "}" + inMain("@reflect (u)" + below + "late();"),
                 sentInFull},
                {inMain("@reflect (u) width(/periodic/1)\nu[3] = 0;\n@reflect (u)" +
                        line("v[i] = u[i - 1];")),
                 "width(/periodic/1:0)"},
                {inMain("@reflect (a) width(1, 0)\n@reflect (a) width(0, 1)" +
                        plane("b[j][i] = a[j - 1][i - 1];")),
                 "left as it is"},
            });
}

TEST(Optimiser, SkipsAndMergesExchanges) {
  const std::string read = "\n@reflect (u)" + inner("v[i] += u[i - 1];");
  expectAll(
      "-fxmp-optimize",
      {
          {inMain(read + read), "the halo of 'u' is not sent: it is still fresh"},
          {inMain(read + "if (x > 0) u[3] = 1;" + read), "!fresh"},
          {inMain("pointer = &u[3];" + read + "*pointer = 1;" + read), "!fresh"},
          {inMain(read + "@gmove\nu[0:4] = local[0:4];" + read), "!fresh"},
          {"void poke(double *at) { *at = 1; }" + inMain(read + "poke(&u[3]);" + read), "!fresh"},
          {inMain("if (n) {" + read + "}" + read), "!fresh"},
          {"void step(void) {" + read + "}" + inTime("step(); if (x > 0) step();"),
           "'u' is sent only once in the loop"},
          {inTime(read + line("u[i] = v[i];")), "!only once"},
          {"@shadow f[1]\n" + inMain("@reflect (f)" + read + inner("g[i] = f[i + 1];")),
           "shares the messages"},
      });
}

TEST(Optimiser, SeesStoresAndReadsThatPointersHide) {
  const std::string read = "\n@reflect (u)" + inner("v[i] += u[i - 1];");
  const auto swappedBy = [&](const std::string &swap) {
    return "void *xmp_malloc();" +
           inMain("double *one, *two;\n@align [i] with t[i] :: one, two\n@shadow [1] :: one, two\n"
                  "one = xmp_malloc(xmp_desc_of(one), 16); two = xmp_malloc(xmp_desc_of(two), 16);"
                  "\n@reflect (two)\n" +
                  swap + inner("v[i] = one[i - 1];"));
  };
  expectAll(
      "-fxmp-optimize",
      {
          {swappedBy(""), "'two' is not sent"},
          {swappedBy("__builtin_memcpy(&one, &two, sizeof one);"), "!not sent"},
          {swappedBy("for (int k = 0; k < 8; k++) ((char *)&one)[k] = ((char *)&two)[k];"),
           "!not sent"},
          {inMain("struct { int tag; double *at; } box = {0, &u[3]}; char *bytes = (char *)&box;" +
                  read + "**(double **)(bytes + 8) = 1;" + read),
           "!fresh"},
          {inMain("struct { double *at; } box = {&u[3]}; struct other { double *at; };" + read +
                  "*((struct other *)(void *)&box)->at = 1;" + read),
           "!fresh"},
          {inMain("union { struct { double *at; } one, two; struct { double *at; } three; } box;"
                  "box.one.at = &u[3];" +
                  read + "*box.three.at = 1;" + read),
           "!fresh"},
          {inMain("struct { int k : 3, : 0; double *at; } box = {1, &u[3]};" + read +
                  "*box.at = 1;" + read),
           "!fresh"},
          {inMain("double *_Atomic at = &u[3];" + read + "*at = 1;" + read), "!fresh"},
          {inMain(read + "__asm__(\"\" : \"=m\"(u[3]));" + read), "!fresh"},
          {"# 1 \"library.h\" 3\nstruct job { void (*run)(void); }; void start(struct job *); "
           "void resume(void);\n# 1 \"case.c\"\nstatic void poke(void) { u[3] = 1; }" +
               inMain("struct job job = {poke}; start(&job);" + read + "resume();" + read),
           "!fresh"},
          {inMain("@reflect (u)" + inner("v[i] = __builtin_strncmp((char *)&u[i], \"\", 16);")),
           "trimmed to 'reflect (u) width(0:1)'"},
          {inMain("@reflect (u)" +
                  line("v[i] = u[(signed char)(i + 1)];", "int i = 0; i < n; i++")),
           sentInFull},
      });
}

TEST(Optimiser, QueuesKernelsOrSaysWhyNot) {
  const std::string first = "\n@reflect (u)" + inner("v[i] = u[i - 1];"),
                    second = line("u[i] = v[i];");
  const char *nothingRunsThem = "is a kernel, and is queued & !queued nests run";
  expectAll("-fxmp-optimize",
            {
                {inTime(first + second), "this nest is a kernel, and is queued"},
                {inMain(first + second), "!kernel"},
                {"void one(void) {" + first + "}\nvoid two(void) {" + second + "}" +
                     inTime("one(); two();"),
                 nothingRunsThem},
                {inTime("for (int stage = 0; stage < n; stage++) {" + first + second + "}"),
                 nothingRunsThem},
                {inMain("int k; double z;\nfor (int step = 0; step < n; step++) {" + first +
                        "@loop on t[k]\nfor (k = 0; k < 16; k++) { z = v[k]; u[k] = z * z; } }"),
                 "is a kernel, and is queued & !ends the queue"},
                {inTime("double sum = 0;\n@loop on t[i] reduction(+:sum)\nfor (int i = 0; i < 16; "
                        "i++) sum += u[i];"),
                 "it ends the queue, since its result is needed next"},
                {inTime(first + "x += 1;" + second), nothingRunsThem},
                {inTime("int k = 0;" + first + "k++;" + second), nothingRunsThem},
                {inTime(first + "\n@task on t[3]\nv[3] += x;" + second), "this task is a kernel"},
                {"int puts(const char *);" + inTime(first + "puts(\"\");" + second),
                 "queued nests run before this: 'puts' may look at the arrays"},
                {inTime(first + "\n@barrier\n" + second), "it is the directive 'barrier'"},
                {inTime(first + line("plain[i] = v[i];")),
                 "this stores to memory that is not part of a global array"},
                {inTime("typedef double real;" + first + line("u[i] = (real)v[i];")),
                 "the type 'real' belongs to the function"},
                {"void nested(void) { int inside(void) { return 1; } }" +
                     inTime(first + "nested();" + second),
                 "'nested' may look at the arrays"},
            });
}

TEST(Decisions, CountWhatDirectivesAndPutsTouch) {
  const std::string coarrays = "struct xmp_lock { long word; } key:[*]; double box[2][2]:[*];\n";
  const auto after = [&](const std::string &store) {
    return coarrays + inTime(line("u[i] = i;") +
                             inner("int got = 0;\n" + store + "\nif (got) v[i] = u[i + 1];"));
  };
  expectAll("-fxmp-auto-reflect",
            {
                {after(""), "!reflect (u)"},
                {after("@lock (key) acquired_lock(got)"), "reflect (u) width(0:1)"},
                {after("@lock (key) stat(got)"), "reflect (u) width(0:1)"},
                {coarrays + inTime(line("u[i] = i;") + inner("const double *row = &u[i - 1];"
                                                             "box[0:2][0:2]:[0] = row[0:4];")),
                 "error: this reads a neighbour's element of 'u'"},
            });
}

} // namespace
} // namespace penumbra
