// How the run judges a read of a shadow: by a table of sure reads, by a rerun, or not at all.
#include "tests/translator/Messages.h"

namespace penumbra {
namespace {

enum class Judge { None, Table, Rerun, RerunIfPromised };

Judge judgeOf(const std::string &statements) {
  const Outcome outcome = translateSource(
      "int printf(const char *, ...); _Noreturn void stop(void); void elsewhere(double *);\n"
      "double flux(double); double pure(double) __attribute__((pure)); double *far;\n"
      "double twice(double y) { return 2 * y; }\n"
      "double upwind(double y, double z) { return x > 0 ? y : z; }\n"
      "double below(int i) { if (i == 0) return 0; double y = u[i - 1]; return y; }\n" +
      inMain("@reflect (u)\n" + statements));
  EXPECT_TRUE(outcome.translation) << outcome.messages;
  const std::string text = outcome.translation ? outcome.translation->code.value_or("") : "";
  const llvm::StringRef code = text;
  if (code.contains("XMPRT_HAS_PROMISED"))
    return Judge::RerunIfPromised;
  return code.contains("xmprt_begin_rerun")      ? Judge::Rerun
         : code.contains("xmprt_verify_shadows") ? Judge::Table
                                                 : Judge::None;
}

const std::string overAll = "@loop on t[i]\nfor (int i = 0; i < 16; i++) ";

TEST(StaleShadows, SureReads) {
  for (const char *body : {
           "if (i == 0 || i == 15) v[i] = 0; else v[i] = u[i - 1];",
           "if (i > 0 && i < 15) v[i] = u[i - 1]; else v[i] = 0;",
           "{ if (i == 0) { v[i] = 0; continue; } v[i] = u[i - 1]; }",
           "{ double y; if (i > 0) y = u[i - 1]; else y = 0; v[i] = y; }",
           "if (i > 0) { double y = u[i - 1]; v[i] = y; }",
           "{ v[i] = u[i - 1]; if (v[i] > 9) { printf(\"unstable\"); stop(); } }",
           "v[i] = below(i);",
           "v[i] = 2 * x * u[i - 1];",
       })
    EXPECT_EQ(judgeOf(overAll + body), Judge::Table) << body;
  EXPECT_EQ(judgeOf("u[n] = 1;\n" + overAll + "v[i] = u[i - 1];"), Judge::Table);
}

TEST(StaleShadows, DoubtfulReads) {
  for (const char *body : {
           "if (i == 0 || x > 0) v[i] = 0; else v[i] = u[i - 1];",
           "if (i == 0 || i == 15) v[i] = u[i - 1];",
           "{ if (x > 0) continue; v[i] = u[i - 1]; }",
           "{ if (i > 3) { if (i < 9) continue; } v[i] = u[i - 1]; }",
           "{ double y = u[i - 1]; if (x > 0) continue; v[i] = y; }",
           "{ double y = u[i - 1]; if (x > 0) y = 0; v[i] = y; }",
           "for (double y = 0; y < x; y++) v[i] += u[i - 1];",
           "{ double y = u[i] > 0 ? 1 : 2; v[i] = y * u[i - 1]; }",
           "v[i] = twice(u[i - 1]);",
           "{ v[i] = u[i - 1]; if (x > 0) v[i] = 0; }",
           "{ double y[2] = {u[i - 1], u[i]}; v[i] = y[x > 0]; }",
           "if (u[i - 1] > 7) v[i] = 1;",
           "{ if (x > 9) { printf(\"unstable\"); stop(); } if (x > 0) v[i] = u[i - 1]; }",
           "v[i] = upwind(u[i - 1], u[i]);",
           "v[i] = pure(u[i - 1]);",
       })
    EXPECT_EQ(judgeOf(overAll + body), Judge::Rerun) << body;
  EXPECT_EQ(judgeOf(overAll + "v[i] = flux(u[i - 1]);"), Judge::RerunIfPromised);
}

TEST(StaleShadows, NestsThatCannotBeRepeatedOrOnlyLook) {
  for (const char *body : {
           "{ printf(\"%d\", i); if (x > 0) v[i] = u[i - 1]; }",
           "{ far[i] = 1; if (x > 0) v[i] = u[i - 1]; }",
           "{ if (x > 0) v[i] = u[i - 1]; if (x > 1) return 1; }",
           "v[i] = u[i - 1] != 7;",
           "x = u[i - 1];",
       })
    EXPECT_EQ(judgeOf(overAll + body), Judge::None) << body;
}

} // namespace
} // namespace penumbra
