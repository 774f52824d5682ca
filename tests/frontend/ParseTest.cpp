#include "tests/frontend/Describe.h"

#include <gtest/gtest.h>

#include <random>

namespace penumbra::frontend {
namespace {

void expectParse(std::string_view line, std::string_view description) {
  SCOPED_TRACE(line);
  const std::vector<Token> tokens = tokenize(line).tokens;
  const auto result = parseDirective(tokens);
  ASSERT_TRUE(std::holds_alternative<Directive>(result)) << std::get<Error>(result).message;
  EXPECT_EQ(describe(std::get<Directive>(result), tokens), description);
}

/// '@' marks the token that the error must point at.
void expectError(std::string_view line, std::string_view part, std::string_view replacement = "") {
  SCOPED_TRACE(line.substr(0, 100));
  const MarkedLine marked = tokenize(line);
  const auto result = parseDirective(marked.tokens);
  ASSERT_TRUE(std::holds_alternative<Error>(result));
  const auto &error = std::get<Error>(result);
  EXPECT_NE(error.message.find(part), std::string::npos) << error.message;
  EXPECT_EQ(error.token, marked.mark) << error.message;
  EXPECT_EQ(error.replacement, replacement);
}

std::string repeat(std::string_view text, int count) {
  std::string result;
  while (count-- > 0)
    result += text;
  return result;
}

TEST(Parse, Nodes) {
  expectParse("nodes p[*][4]", "nodes p[][4]");
  expectParse("nodes p(4,*)", "nodes p R[][4]");
  expectParse("nodes p[*][*], e[*] = *", "nodes p[][], nodes e[] = executing");
  expectParse("nodes q[2][*n] = p[1][:]", "nodes q[2][*n] = p[1][;;]");
  expectParse("nodes q(*) = p(*,1:4:2), r[2] = p", "nodes q R[] = p R[1;4;2][own], nodes r[2] = p");
  expectError("nodes p@", "expected the shape of 'p'");
  expectError("nodes @3", "expected a name after 'nodes'");
  expectError("nodes p[@]", "expected an expression after '['");
  expectError("nodes p[2@,3]", "expected ']' after '2'");
  expectError("nodes p[@0:4]", "needs a size or '*'");
  expectError("nodes p[2] = @p[0:2]", "'p' is defined from itself");
  expectError("nodes p[2] = @4", "expected '*' or a node array after '='");
  expectError("nodes p[*][@*] = *", "several '*'");
  expectError("nodes p[2], @p[2]", "'p' is named twice");
  expectError("nodes s.@p[2]", "member of a struct");
}

TEST(Parse, Template) {
  expectParse("template t[n][-1:m], s[:][:]", "template t[;n][-1;m], template s[;][;]");
  expectParse("template t(0:9,8)", "template t R[;8][0;9]");
  expectError("template t@[:][8]", "':' in every dimension");
  expectError("template t[@4:]", "a size, two bounds, or ':'");
  expectError("template t[@*]", "a size, two bounds, or ':'");
  expectError("template t[0:8:@2]", "no step");
  expectError("template t[8] @= *", "only a node array");
}

TEST(Parse, Distribute) {
  expectParse("distribute t[block][*][cyclic(n+1)] onto p",
              "distribute t[block][whole][cyclic n+1] onto p");
  expectParse("distribute t(GBLOCK(*),gblock(*m),Block(2)) ONTO p",
              "distribute t R[block 2][gblock *m][gblock] onto p");
  expectError("distribute t[@blok] onto p", "did you mean 'block'?", "block");
  expectError("distribute t[@4] onto p", "expected 'block', 'cyclic', 'gblock' or '*'");
  expectError("distribute t[gblock@] onto p", "needs its sizes");
  expectError("distribute t[cyclic(@*)] onto p", "cannot be deferred");
  expectError("distribute t@[*][*] onto p", "every format is '*'");
  expectError("distribute t[block] @into p", "expected 'onto' after ']'", "onto");
  expectError("distribute t[block]@", "expected 'onto' after ']'");
  expectError("distribute t @onto p", "expected '[' or '(' after 't'");
  expectError("distribute t[block] onto p@[2]", "unexpected '[' after 'p'");
}

TEST(Parse, Align) {
  expectParse("align a[i][j] with t[j][i]", "align a[1][0] with t/2");
  expectParse("align a[i][j] with t(j,i)", "align a[0][1] with t/2");
  expectParse("align a[i][*][k] with t[*][i-n+1]", "align a[1-n+1][][] with t/2");
  expectParse("align s.m[:][i][:] with t(:,:,i+s.i)", "align s.m[1:][0+s.i][2:] with t/3");
  expectParse("align a[i] with t[i+(c?1:2)]", "align a[0+(c?1:2)] with t/1");
  expectError("align a[i][@i] with t[i]", "'i' appears twice in the array's list");
  expectError("align a[i] with t[i][@i]", "'i' appears twice in the template's list");
  expectError("align a[i][j] with t[i+@j]", "'j' cannot be used in an offset");
  expectError("align a[i] with t[i][@j]", "'j' is not a dummy");
  expectError("align a[i] with t[i][@0]", "must be 'dummy'");
  expectError("align a[i] with t[@2*i]", "must be 'dummy'");
  expectError("align a[i] with t[i@*2]", "must be 'dummy'");
  expectError("align a[i] with t[@i:4]", "must be 'dummy'");
  expectError("align a[i] with t[i+@]", "expected an offset after '+'");
  expectError("align a[i] with t[i+1@<<k]", "put the offset in parentheses");
  expectError("align a[@i+1] with t[i]", "expected a dummy name");
  expectError("align a[:][:] with t@[:]", "has 2 ':' but the template's has 1");
  expectError("align a@(i) with t(i)", "square brackets");
  expectError("align a[i] with t@", "expected '[' or '(' after 't'");
}

TEST(Parse, Shadow) {
  expectParse("shadow a[1][2:0][*][*w]", "shadow a[1][2;0][][*w]");
  expectError("shadow a[@*:1]", "'*' stands alone");
  expectError("shadow a[/@periodic/1]", "does not apply to a shadow");
  expectError("shadow a[1:@]", "expected an expression after ':'");
  expectError("shadow a@(1)", "square brackets");
}

TEST(Parse, CombinedDirectivesAreSpeltOutInWorkingOrder) {
  expectParse("distribute (block) onto p, template :: t(0:9)",
              "template t R[0;9], distribute t R[block] onto p");
  expectParse("shadow [1], align [i] with t[i] :: u, v",
              "align u[0] with t/1, shadow u[1], align v[0] with t/1, shadow v[1]");
  expectParse("align (i,*) with t(i), shadow (1,0) :: u", "align u[0][] with t/1, shadow u[1][0]");
  expectParse("nodes (4) :: p, q", "nodes p R[4], nodes q R[4]");
  expectParse("nodes :: q[2] = p[0:2]", "nodes q[2] = p[0;2;]");
  expectParse("static_desc t", "static_desc t");
  expectParse("static_desc :: t, a", "static_desc t, static_desc a");
  expectError("shadow [1], @shadow [2] :: u", "'shadow' attribute is given twice");
  expectError("template [4], @shadow [1] :: u", "'shadow' applies to arrays but 'template' to");
  expectError("template [4] :: t@[4]", "shape of 't' is given twice");
  expectError("shadow [1] :: u@[4]", "does not declare it");
  expectError("template :: t@", "expected the shape of 't'");
  expectError("shadow [1] @u", "expected '::' after ']'");
  expectError("template, @loop :: t", "expected 'nodes', 'template'");
}

TEST(Parse, TemplateFix) {
  expectParse("template_fix t[n]", "template_fix t[;n]");
  expectParse("template_fix [gblock(m)] t", "template_fix t as [gblock m]");
  expectParse("template_fix (block,*) t(0:n,4)", "template_fix t R[;4][0;n] as  R[whole][block]");
  expectError("template_fix @t", "its shape or both");
  expectError("template_fix t@[:]", "must give the shape");
  expectError("template_fix [@gblock(*)] t", "must give the sizes");
  expectError("template_fix @[block] t[4][4]", "2, not 1");
}

TEST(Parse, TaskAndArray) {
  expectParse("task on p[::2] profile nocomm", "task on p[;;2] nocomm profile");
  expectParse("task on p nocomm", "task on p nocomm");
  expectParse("tasks", "tasks");
  expectParse("array on t[1:n][:m]", "array on t[1;n;][;m;]");
  expectError("task nocomm@", "'task' needs an 'on' clause");
  expectError("task on p[0:2:@]", "expected an expression after ':'");
  expectError("task on p[0:2:1@:1]", "expected ']' after '1'");
  expectError("tasks @on p", "'on' is not a clause of 'tasks'");
}

TEST(Parse, Loop) {
  expectParse("loop (i,j) on t(i+1,j)", "loop[i][j] on t R[j][i+1]");
  expectParse("loop [i] on t[i][*] reduction(-:a,b) reduction(MAX:c)",
              "loop[i] on t[i][own] [sum a][sum b][max c]");
  expectParse("loop on t[i] reduction(lastmin:v/i,j/,w/k/)",
              "loop on t[i] [lastmin v at [i][j]][lastmin w at [k]]");
  expectParse("loop on t[i][j] reduction(&&:a) expand(1,/unbound/2:3)",
              "loop on t[i][j] [and a] expand[1][unbound 2;3]");
  expectParse("loop on t(i,j) margin(-1,0)", "loop on t R[j][i] margin[0][-1]");
  expectParse("loop on t[i] peel_and_wait(7,-1)", "loop on t[i] peel[-1] async 7");
  expectError("loop (i)@", "'loop' needs an 'on' clause");
  expectError("loop (i,@i) on t[i]", "'i' is listed twice");
  expectError("loop on t[i] expand(1) @margin(1)", "'margin' cannot be combined with 'expand'");
  expectError("loop on t[i][j] @expand(1)", "2, not 1");
  expectError("loop on t[i] expand(/@periodic/1)", "expected '/unbound/'");
  expectError("loop on t[i] reduction(firstmax:v@)", "needs location variables");
  expectError("loop on t[i] reduction(max:v@/i/)", "takes no location variables");
  expectError("loop on t[i] reduction(firstmax:v/i@)", "expected '/' after 'i'");
  expectError("loop on t[i] reduction(+:s) reduction(*:@s)", "'s' is reduced twice");
}

TEST(Parse, Reflect) {
  expectParse("reflect (a, s.b, a)", "reflect[a][s.b]");
  expectParse("reduce_shadow (a) async(n%2) orthogonal width(/periodic/n/2:0,1)",
              "reduce_shadow[a] width[periodic n/2;0][1] orthogonal async n%2");
  expectError("reflect @a", "expected '(' after 'reflect'");
  expectError("reflect (a@", "expected ')' after 'a'");
  expectError("reflect (a,@)", "expected a name after ','");
  expectError("reduce_shadow (a,@a)", "'a' is reduced twice");
  expectError("reflect (a) width(/@periodc/1)", "did you mean 'periodic'?", "periodic");
  expectError("reflect (a) width(/periodic @1)", "expected '/' after 'periodic'");
  expectError("reflect (a) width(@*)", "expected a width");
  expectError("reflect (a) async(1) @async(2)", "'async' clause is given twice");
  expectError("reflect (a)@;", "unexpected ';' after ')'");
}

TEST(Parse, Collectives) {
  expectParse("gmove", "gmove");
  expectParse("gmove async(1) out", "gmove out async 1");
  expectParse("gmove in profile", "gmove in profile");
  expectParse("barrier on p async(1)", "barrier on p");
  expectParse("reduction(^:x,y) async(2) on p[*][:]",
              "reduction[bitxor x][bitxor y] on p[own][;;] async 2");
  expectParse("reduction(max:v/k,w[n/2][:]/)", "reduction[max v at [k][w[n/2][;;]]]");
  expectParse("bcast (x, s.m, a[2][k:n]) on p from t[3]",
              "bcast[x][s.m][a[2][k;n;]] from t[3] on p");
  expectParse("wait_async (1, f(a,b)) on p", "wait_async[1][f(a,b)] on p");
  expectError("gmove in @out", "'out' cannot be combined with 'in'");
  expectError("reduction(@firstmax:v/i/)", "needs a 'loop'");
  expectError("reduction(+:v@/i/)", "takes no location variables");
  expectError("reduction(@mx:v)", "did you mean 'max'?", "max");
  expectError("reduction(@/:v)", "unknown reduction kind '/'");
  expectError("reduction(@:v)", "expected a reduction kind after '('");
  expectError("reduction(+ @v)", "expected ':' after '+'");
  expectError("bcast (a[@*])", "'*' is not a subscript of a variable");
  expectError("wait_async (@)", "expected an expression after '('");
}

TEST(Parse, ExpressionsAreBalancedRuns) {
  expectParse("task on p[c ? x : y]", "task on p[c?x:y]");
  expectParse("task on p[c ? d ? 1 : 2 : 3 : e ?: 4 : 5]", "task on p[c?d?1:2:3;e?:4;5]");
  expectParse("task on p(f(a,b),m[c?0:1])", "task on p R[m[c?0:1]][f(a,b)]");
  expectParse("distribute t[gblock((int[]){1,2})] onto p",
              "distribute t[gblock (int[]){1,2}] onto p");
  expectParse("task on p<:0:>", "task on p[0]");
  expectError("task on p[c ? x@]", "expected ':' after 'x'");
  expectError("task on p[(1@]", "expected ')' after '1'");
  expectError("task on p[1@;]", "expected ']' after '1'");
}

TEST(Parse, KeywordsAreNotReservedAndMatchInAnyCase) {
  expectParse("REFLECT (array, Width) WIDTH(width)", "reflect[array][Width] width[width]");
  expectParse("nodes nodes[1], template[2]", "nodes nodes[1], nodes template[2]");
  expectParse("align with[on] with align[on]", "align with[0] with align/1");
  expectParse("bcast (from) from on on from", "bcast[from] from on on from");
  expectParse("distribute block[block] onto onto", "distribute block[block] onto onto");
  EXPECT_EQ(std::get<Directive>(parseDirective(tokenize("BARRIER").tokens)).name, "barrier");
}

TEST(Parse, UnknownWords) {
  expectError("@", "expected the name of a directive");
  expectError("@refelct (u)", "unknown XMP directive 'refelct'; did you mean 'reflect'?",
              "reflect");
  expectError("@parallel for", "unknown XMP directive 'parallel'");
  expectError("reflect (u) @widht(1)", "'widht' is not a clause of 'reflect'", "width");
  expectError("loop on t[i] @pipeline(u)", "'pipeline' is not a clause of 'loop'");
  expectError("barrier @in p", "'in' is not a clause of 'barrier'", "on");
}

TEST(Parse, SeveralDevicesAreRefusedByName) {
  for (const std::string name : {"devices", "barrier_device"})
    expectError("@" + name + " (x)", "the '" + name + "' directive is not implemented");
  expectError("bcast (x) @from_device d", "the 'from_device' clause is not implemented");
}

TEST(Parse, LocalView) {
  expectParse("coarray on, b : [2][*]", "coarray[on][b][2]");
  expectParse("coarray on p :: x, lock", "coarray[x][lock] on p");
  expectParse("image (p)", "image p");
  expectParse("wait", "wait");
  expectParse("post (p[k], tag)", "post p[k] tag tag");
  expectParse("unlock (l) stat(s)", "unlock l stat s");
  expectError("coarray x : [@2]", "must be '*'");
  expectError("coarray @x", "expected 'coarray on NODES :: NAMES'");
  expectError("@post (p[0])", "needs a node and a tag");
  expectError("unlock (l) @acquired_lock(a)", "is not a clause of 'unlock'");
}

TEST(Parse, Acc) {
  expectParse("reflect (acc, host) acc async(1)", "reflect[acc][host] async 1 acc");
  expectParse("reflect_init (u) orthogonal host", "reflect_init[u] orthogonal");
  expectParse("reflect_do (u) acc", "reflect_do[u] acc");
  expectParse("gmove acc(v.m) in", "gmove in acc v.m");
  expectError("reflect_do (u) @width(1)", "'width' is not a clause of 'reflect_do'");
  expectError("barrier acc @host", "'host' cannot be combined with 'acc'");
  expectError("reflect (u) acc(@u)", "only the 'acc' of a 'gmove' names a variable");
  expectError("loop on t[i] @acc", "needs a 'reduction' clause");
  expectError("task on p[0] @acc", "'acc' is not a clause of 'task'");
}

TEST(Parse, Limits) {
  expectParse("nodes p" + repeat("[1]", 7), "nodes p" + repeat("[1]", 7));
  expectError("nodes p" + repeat("[1]", 7) + "[@1]", "8 dimensions are too many");
  expectError("shadow a" + repeat("[1]", 7) + "[@1]", "8 dimensions are too many");
  expectError("nodes p[" + repeat("(", 127) + "@" + repeat("(", 5000), "nested more than 128");
  expectError("nodes p[" + repeat("a?", 127) + "a@?" + repeat("a?", 5000), "nested more than 128");
  expectError("@nodes p[" + repeat("1+", 10000) + "1]", "the limit is 20000");
  const std::string chain = repeat("a?1:", 4000) + "1";
  expectParse("nodes p[" + chain + "]", "nodes p[" + chain + "]");
}

TEST(Parse, DamagedDirectivesGiveAResultOrAnErrorWithinTheLine) {
  const std::vector<std::string_view> lines = {
      "nodes q(2,*) = p[c?1:2][::2], r[*] = *",
      "template (0:9), distribute (gblock(*)) onto p :: t, s",
      "align s.a[i][:][*] with t[:][i+(1)]",
      "shadow [1:2][*], static_desc :: u",
      "template_fix [block(2)] t[n]",
      "loop (i) on t[i] reduction(firstmax:v/i/) peel_and_wait(1,/unbound/1:2)",
      "bcast (a[0:1]) from p[0] on p async(1)"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Token> tokens = tokenize(lines[random() % lines.size()]).tokens;
    const std::vector<Token> spare = tokenize(lines[random() % lines.size()]).tokens;
    tokens[random() % tokens.size()] = spare[random() % spare.size()];
    if (trial % 2 == 0)
      tokens.erase(tokens.begin() + static_cast<long>(random() % tokens.size()));
    const auto result = parseDirective(tokens);
    if (const auto *error = std::get_if<Error>(&result))
      ASSERT_LE(error->token, tokens.size()) << error->message;
    else
      ASSERT_EQ(describe(std::get<Directive>(result), tokens).find("<wrong"), std::string::npos);
  }
}

} // namespace
} // namespace penumbra::frontend
