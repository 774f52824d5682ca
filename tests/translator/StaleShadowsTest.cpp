// Which reads of a shadow are sure enough to be compared with their owners' values in the run.
#include "tests/translator/Messages.h"

namespace penumbra {
namespace {

bool isVerified(const std::string &statements) {
  const Outcome outcome = translateSource(
      "int printf(const char *, ...); _Noreturn void stop(void); void elsewhere(double *);\n"
      "double twice(double y) { return 2 * y; }\n"
      "double upwind(double y, double z) { return x > 0 ? y : z; }\n"
      "double below(int i) { if (i == 0) return 0; double y = u[i - 1]; return y; }\n" +
      inMain("@reflect (u)\n" + statements));
  EXPECT_TRUE(outcome.translation) << outcome.messages;
  return outcome.translation &&
         llvm::StringRef(outcome.translation->code.value_or("")).contains("xmprt_verify_shadows");
}

const std::string overAll = "@loop on t[i]\nfor (int i = 0; i < 16; i++) ";

TEST(StaleShadows, SureReads) {
  for (const char *body : {
           "if (i == 0 || i == 15) v[i] = 0; else v[i] = u[i - 1];",
           "if (i > 0 && i < 15) v[i] = u[i - 1]; else v[i] = 0;",
           "{ if (i == 0) { v[i] = 0; continue; } v[i] = u[i - 1]; }",
           "{ double y; if (i > 0) y = u[i - 1]; else y = 0; v[i] = y; }",
           "if (i > 0) { double y = u[i - 1]; v[i] = y; }",
           "{ double y = u[i] > 0 ? 1 : 2; v[i] = y * u[i - 1]; }",
           "{ v[i] = u[i - 1]; if (v[i] > 9) { printf(\"unstable\"); stop(); } }",
           "v[i] = twice(u[i - 1]);",
           "v[i] = below(i);",
       })
    EXPECT_TRUE(isVerified(overAll + body)) << body;
  EXPECT_TRUE(isVerified("@task on p[0]\nu[0] = 1;\n" + overAll + "v[i] = u[i - 1];"));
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
           "v[i] = upwind(u[i - 1], u[i]);",
           "{ elsewhere(&x); v[i] = u[i - 1]; }",
       })
    EXPECT_FALSE(isVerified(overAll + body)) << body;
  EXPECT_FALSE(isVerified("u[n] = 1;\n" + overAll + "v[i] = u[i - 1];"));
}

} // namespace
} // namespace penumbra
