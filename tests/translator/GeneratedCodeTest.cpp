// What makes generated loops fast, and what must keep them from being marked independent. Whole
// programs test that they are right.
#include "tests/translator/Translation.h"

namespace penumbra {
namespace {

std::string codeOf(const std::string &source) {
  const Outcome outcome = translateSource(source, {"-w"});
  EXPECT_TRUE(outcome.translation && outcome.translation->code) << source << outcome.messages;
  return outcome.translation ? outcome.translation->code.value_or("") : "";
}

bool generates(const std::string &source, llvm::StringRef text) {
  return llvm::StringRef(codeOf(source)).contains(text);
}

std::string overT(const std::string &body) {
  return "@loop on t[i]\nfor (int i = 2; i < 14; i++) " + body + "\n";
}

constexpr const char *independent = "XMPRT_INDEPENDENT",
                     *butForScalars = "XMPRT_INDEPENDENT_BUT_FOR_SCALARS", *unmarked = "";

/// The mark on the loop over `counter`, and on no other.
std::string markIn(const std::string &source, const std::string &counter = "i") {
  const std::string code = codeOf(source);
  const llvm::Regex header("(XMPRT_INDEPENDENT[A-Z_]*)? *for \\(int " + counter + " =");
  llvm::SmallVector<llvm::StringRef> parts;
  return header.match(code, &parts) ? parts[1].str() : "no such loop in\n" + code;
}

std::string markOf(const std::string &body) { return markIn(inMain(overT(body))); }

std::string markInKernel(const std::string &parameters, const std::string &body) {
  return markIn("void kernel(" + parameters + ") {\n@align [i] with t[i] :: to, from\n" +
                overT(body) + "}");
}

TEST(GeneratedCode, MarksIndependentLoops) {
  EXPECT_EQ(markOf("v[i] = u[i - 1] + u[i + 1] + local[n];"), independent);
  EXPECT_EQ(markOf("{ const double old = u[i]; u[i] = __builtin_sqrt(old) + x; }"), independent);
  EXPECT_EQ(markOf("for (int k = 0; k < 3; k++) v[i] += u[i - k];"), independent);
  EXPECT_EQ(markInKernel("double *restrict to, double *from", "to[i] = from[i - 1];"), independent);
  EXPECT_EQ(markIn(inMain("double sum = 0;\n" + overT("sum += u[i];"))), butForScalars);
}

TEST(GeneratedCode, MarksLoopsWhoseSubscriptsNeverMeet) {
  EXPECT_EQ(markOf("if (i % 2 == 0) u[i] = u[i - 1] + u[i + 1];"), independent);
  EXPECT_EQ(markOf("if (i % 2 == 0) u[i] = u[i - 2];"), unmarked);
  EXPECT_EQ(markOf("u[i] = u[15];"), independent);
  EXPECT_EQ(markOf("u[i] = u[13];"), unmarked);
  EXPECT_EQ(markOf("u[i] = u[i > 5 ? i : 3];"), unmarked);
  EXPECT_EQ(markOf("u[i / 2] = v[i];"), unmarked);
  const auto plane = [](const std::string &body) {
    return inMain("int k = 0;\n@loop on s[j][i]\nfor (int j = 1; j < 15; j++) "
                  "for (int i = 1; i < 15; i++) " +
                  body);
  };
  EXPECT_EQ(markIn(plane("a[j][i] = a[j - 1][i + 1];")), independent);
  EXPECT_EQ(markIn(plane("a[j][i] = a[j - 1][i + 1];"), "j"), unmarked);
  EXPECT_EQ(markIn(plane("a[j][i] = a[j - n][i + 1];")), unmarked);
  EXPECT_EQ(markIn(plane("{ k = 1 - k; a[j + k][i] = a[j + k - 1][i - 1]; }")), unmarked);
}

TEST(GeneratedCode, TellsTheMembersOfAnElementApart) {
  const std::string cells =
      "struct { double now, next; } m[16];\n@align m[i] with t[i]\n@shadow m[1]\n";
  EXPECT_EQ(markIn(cells + inMain(overT("m[i].next = m[i - 1].now;"))), independent);
  EXPECT_EQ(markIn(cells + inMain(overT("m[i].now = m[i - 1].now;"))), unmarked);
}

TEST(GeneratedCode, MarksOnlyLoopsThatCanBeVectorised) {
  EXPECT_EQ(markOf("for (int k = 0; k < 99; k++) v[i] += k;"), unmarked);
  EXPECT_EQ(markOf("while (v[i] > 1) v[i] /= 2;"), unmarked);
}

TEST(GeneratedCode, CopiesOnlySectionsThatMayOverlap) {
  const auto copies = [](const std::string &right) {
    return generates(inMain("@array on t[0:4]\nu[0:4] = " + right + ";"), "xmp_scratch");
  };
  EXPECT_TRUE(copies("u[3:4]"));
  EXPECT_FALSE(copies("u[4:4]"));
}

TEST(GeneratedCode, GivesADeviceOnlyPointersAndNumbers) {
  const std::string kernel = "#pragma omp target teams distribute parallel for collapse(2)\n";
  EXPECT_TRUE(generates(
      inMain(
          kernel +
          "@loop on s[j][i]\nfor (int j = 1; j < n; j++) for (int i = 1; i < n; i++) b[j][i] = 0;"),
      "collapse ( 2 ) map(tofrom: b_part[0:b_size]) firstprivate(b_pitch0, b_start, i_first, "
      "i_end, j_first, j_end)"));
  EXPECT_TRUE(generates(
      inMain(kernel +
             "@loop on c[j]\nfor (int j = 0; j < n; j++) for (int i = 0; i < n; i++) w[j] = 0;"),
      "collapse ( 2 )"));
}

TEST(GeneratedCode, LeavesDependentLoopsAlone) {
  EXPECT_EQ(markOf("u[i] = u[i - 1];"), unmarked);
  EXPECT_EQ(markOf("u[i] = u[i + 1];"), unmarked);
  EXPECT_EQ(markOf("local[i] = local[i - 1];"), unmarked);
  EXPECT_EQ(markIn(inMain("double y[2], *at = y;\n" + overT("v[i] = at++ == y;"))), unmarked);
  EXPECT_EQ(markIn("volatile double m[16];\n@align m[i] with t[i]\n" + inMain(overT("m[i] = 0;"))),
            unmarked);
  EXPECT_EQ(markOf("u[n] += v[i];"), unmarked);
  EXPECT_EQ(markOf("u[i] = pointer[i];"), unmarked);
  EXPECT_EQ(markOf("{ int f(int); u[i] = f(i); }"), unmarked);
  EXPECT_EQ(markOf("u[i] = x += v[i];"), unmarked);
  EXPECT_EQ(markInKernel("double *to, double *from", "to[i] = from[i - 1];"), unmarked);
  EXPECT_EQ(
      markInKernel("double *restrict to, double *from", "{ from = to; to[i] = from[i - 1]; }"),
      unmarked);
}

TEST(GeneratedCode, SharesLayoutsAndUsesLiteralStrides) {
  const std::string rows =
      "float m[16][5], k[16][5];\n@align [i][*] with t[i] :: m, k\n@shadow [1][1] :: m, k\n";
  EXPECT_TRUE(generates(rows + inMain(overT("m[i][0] = k[i][1];")),
                        "m_data[i * 7L + 0 - m_origin] = k_data[i * 7L + 1 - m_origin];"));
  EXPECT_TRUE(
      generates(inMain(overT("u[i] = v[i];")), "u_data[i - u_origin] = v_data[i - v_origin];"));
}

TEST(GeneratedCode, SharesLayoutsBetweenPointers) {
  EXPECT_TRUE(generates("void kernel(int m, float (*to)[m], float from[][m]) {\n"
                        "@align [i][*] with t[i] :: to, from\n" +
                            overT("to[i][0] = from[i][1];") + "}",
                        "from_data[i * to_stride0 + 1 - to_origin]"));
}

TEST(GeneratedCode, GivesAParameterADescriptorOnlyIfItIsUsedWhole) {
  const auto isView = [](const std::string &statement) {
    return generates("void kernel(double *to, double *from) {\n"
                     "@align [i] with t[i], shadow [1] :: to, from\n" +
                         statement + "\n}",
                     "from_desc = xmprt_view_like(");
  };
  EXPECT_TRUE(isView("@reflect (to)\n" + overT("to[i] = from[i - 1];")));
  EXPECT_FALSE(isView("@reflect (from)"));
  EXPECT_FALSE(isView("@gmove\nto[0] = from[1];"));
  EXPECT_FALSE(isView("@array on t[0:4]\nto[0:4] = from[0:4];"));
  EXPECT_FALSE(isView("void *whole = xmp_desc_of(from);"));
}

TEST(GeneratedCode, KeepsKernelsApartUnlessTheyAreInline) {
  const std::string kernel = "void kernel(void) {\n" + overT("u[i] = 0;") + "}";
  EXPECT_TRUE(generates("static " + kernel, "static XMPRT_NOT_INLINED void kernel"));
  EXPECT_FALSE(generates("static inline " + kernel, "XMPRT_NOT_INLINED"));
}

TEST(GeneratedCode, IndexesCyclicArraysByTheLoopCounter) {
  EXPECT_TRUE(generates(inMain("@loop on c[i]\nfor (int i = 0; i < 16; i++) w[i] = 1;"),
                        "w_data[i_local - w_origin]"));
}

TEST(GeneratedCode, UsesScratchMemoryOnlyWhereSidesMayOverlap) {
  EXPECT_TRUE(generates(inMain("local[1:4] = local[0:4];"), "xmprt_allocate_scratch"));
  EXPECT_TRUE(generates(inMain("local[:] = local[:] / local[0];"), "xmprt_allocate_scratch"));
  EXPECT_TRUE(generates("double f(int);" + inMain("int at[16] = {0}; local[:] = f(at[:]);"),
                        "xmprt_allocate_scratch"));
  EXPECT_FALSE(generates(inMain("@array on t\nu[:] = u[:] * v[:] + x;"), "xmprt_allocate_scratch"));
}

TEST(GeneratedCode, AvoidsTheProgramsNames) {
  EXPECT_TRUE(generates(inMain("int u_data = 1;\n" + overT("u[i] = u_data;")),
                        "u_data_[i - u_origin] = u_data;"));
}

TEST(GeneratedCode, GuardsSkippedDirectives) {
  EXPECT_TRUE(generates(inMain("#if 0\n@barrier\n#endif"), "#if 0\n#error"));
}

TEST(GeneratedCode, HasNoChecksUnlessAsked) {
  EXPECT_FALSE(generates(inMain("@reflect (u)\n" + overT("v[i] = u[i - 1];")), "xmprt_check"));
}

} // namespace
} // namespace penumbra
