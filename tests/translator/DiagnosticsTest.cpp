// Each case marks with `$` the token at which its message must point.
#include "tests/translator/Messages.h"

namespace penumbra {
namespace {

void expectCoarrayError(const std::string &statements, const std::string &message) {
  expectError("typedef struct xmp_lock { long word; } xmp_lock_t; xmp_lock_t l:[*], own;\n"
              "int k:[*], m[4][6]:[*], g:[2][*], *to:[*]; double d:[*];\n"
              "struct { int bits : 3, *to; } r:[*];\n" +
                  inMain(statements),
              message);
}

TEST(Diagnostics, CoarrayDeclarations) {
  expectErrorInMain("static int k$:[*];", "must be declared at file scope");
  expectError("void f(int k$:[*]);", "must be declared at file scope");
  expectError("struct s { int k[2]$:[*]; };", "must be declared at file scope");
  expectError("typedef int k$:[*];", "only a variable can be a coarray");
  expectError("_Thread_local int $k:[*];", "cannot be thread-local");
  expectError("int k:[$4];", "must be '*'");
  expectError("int k:[$*][*];", "must be '*'");
  expectError("int k:[$n][*];", "positive integer constant");
  expectError("int $k:[1][1][1][1][1][1][1][*];", "the limit is 7");
  expectError("int k:[*];\n@coarray $k : [*]", "a coarray already");
  expectError("extern int k:[*]; int $k:[2][*];", "other codimensions");
  expectError("int k[16]:[*];\n@align $k[i] with t[i]", "both aligned and a coarray");
  expectError("@coarray on p :: $n", "'n' is not a coarray");
  expectError("int k:[*];\n@coarray on $t :: k", "needs a node array");
  expectError("int k:[*];\n@coarray on p :: k\n@coarray on q :: $k",
              "mapped to a node array already");
  expectCoarrayError("$@coarray on p :: k", "must stand at file scope");
}

TEST(Diagnostics, CoindexedReferences) {
  expectCoarrayError("n = local[0]$:[1];", "is not a coarray");
  expectCoarrayError("int k = 0; n = k$:[1];", "is not a coarray");
  expectCoarrayError("n = to[0]$:[1];", "is not a coarray");
  expectCoarrayError("n = g$:[1];", "has 2 codimensions, but is given 1");
  expectCoarrayError("n = k:[$0:2];", "cannot be a section");
  expectCoarrayError("n = k:[$x];", "expected an integer");
  expectCoarrayError("local[0:5] = $m[0:2][0:3]:[1];", "5 elements on the left, 6 here");
  expectCoarrayError("$n = m[0][0:1]:[1];", "only to a section");
  expectCoarrayError("m[0][:]:[1] = $local;", "is a whole array");
  expectCoarrayError("m[$3:2][0]:[1] = 0;", "index 4 is outside 'm'");
  expectCoarrayError("to = &$k:[1];", "has no address");
  expectCoarrayError("to = $m[0]:[1];", "has no address");
  expectCoarrayError("$r:[1].bits = 1;", "bit-field");
  expectCoarrayError("n = $r:[1].to[0];", "cannot be followed");
  expectCoarrayError("@gmove\nu[0] = $d:[1];", "cannot be coindexed");
  expectCoarrayError("m[0][0:2]:[1] = $u[0:2];", "cannot move a section of the global array");
}

TEST(Diagnostics, ImageControl) {
  expectCoarrayError("@post ($p, 1)", "exactly one node");
  expectCoarrayError("@wait ($q[0][0:2])", "exactly one node");
  expectCoarrayError("@post (p[0], $x)", "expected an integer");
  expectCoarrayError("@post (p[0], $1L)", "must be an 'int'");
  expectCoarrayError("@lock ($k:[0])", "'xmp_lock_t' of a coarray");
  expectCoarrayError("@lock ($own)", "'xmp_lock_t' of a coarray");
  expectCoarrayError("@unlock (l:[0]) stat($x)", "expected an integer variable");
  expectCoarrayError("$@image (p)\nn++;", "must be followed by a call");
  expectCoarrayError("xmp_atomic_define($d:[0], 1);", "must be one 'int' of a coarray");
  expectCoarrayError("xmp_atomic_fetch_add($n, 1);", "of a coarray");
  expectCoarrayError("$xmp_sync_image(0);", "takes 2 arguments");
}

TEST(Diagnostics, Placement) {
  expectErrorInMain("@$refelct (u)", "did you mean 'reflect'");
  expectError("$@barrier", "must be inside a function");
  expectErrorInMain("if (n)\n$@reflect (u)\nn++;", "add braces");
  expectErrorInMain("$@task on p[0]", "must be followed by a statement");
  expectErrorInMain("n = (1 +\n$@barrier\n2);", "inside an expression");
  expectErrorInMain("@tasks\n{ $n++; }", "only 'task' constructs");
  expectErrorInMain("$goto in;\n@task on p[0]\n{ in: n++; }", "a jump into a 'task'");
  expectErrorInMain("switch (n) {\n@task on p[0]\n{ $case 1: n++; } }", "a jump into a 'task'");
  expectErrorInMain("#pragma omp parallel\n{\n$@reflect (u)\n}", "would be run by every thread");
  expectErrorInMain("$#pragma omp parallel private(u)\nu[0] = 1;",
                    "'private' clause is not implemented");

  expectErrorInMain("@task on p[$nowhere]\n;", "undeclared identifier 'nowhere'");
  expectErrorInMain("@task on p[$x]\n;", "expected an integer, but 'x' has type 'double'");
}

void expectDeviceError(const std::string &statements, const std::string &message) {
  expectMessage(inMain(statements), "error", message, {"-fopenacc"});
}

TEST(Diagnostics, AccClauses) {
  expectErrorInMain("@reflect (u) $acc", "-fopenacc (or -xacc), or with -fopenmp and one of");
  expectDeviceError("@gmove acc($w)\nu[:] = v[:];", "must name the variable on one side");
  expectDeviceError("int at;\n@loop on t[i] reduction(firstmax:$x/at/) acc\n"
                    "for (int i = 0; i < 16; i++) ;",
                    "a location reduction in a loop on a device");
  expectDeviceError("long double wide[16];\n@align wide[i] with t[i]\n@shadow wide[1]\n"
                    "@reduce_shadow ($wide) acc",
                    "not implemented for elements of type 'long double'");
  for (const std::string code :
       {"@reflect (u) $acc", "$#pragma acc update self(u)", "$#pragma omp target\nu[0] = 1;"})
    expectMessage(inMain(code), "error", "-fxmp-check is not implemented for device code",
                  {"-fopenacc", "-fxmp-check"});
  expectSilence(inMain("#pragma acc parallel copy(local)\nlocal[0] = 1;"),
                {"-fopenacc", "-fxmp-check"});
}

TEST(Diagnostics, DeviceRegions) {
  for (const std::string open : {"#pragma acc kernels\n{\n", "#pragma omp target teams\n{\n"}) {
    const auto expectInRegion = [&](const std::string &statements, const std::string &message) {
      expectDeviceError(open + statements + "\n}", message);
    };
    expectInRegion("$@reflect (u) acc", "'reflect' cannot stand in a device region");
    expectInRegion("$@task on p[0]\nn++;", "'task' cannot stand in a device region");
    expectInRegion("$@loop on t[i] reduction(+:x)\nfor (int i = 0; i < 16; i++) x++;",
                   "a 'loop' with 'reduction' communicates");
    expectInRegion("n = 4;\n@loop on t[i]\nfor (int i = 0; i < $n; i++) ;",
                   "the bounds and step of a distributed loop must not change in a device region");
    expectInRegion("@loop on s[j][i]\nfor (int j = 0; j < 16; j++) for (int i = $j; i < 16; i++) ;",
                   "but 'j' is set there");
    for (const auto &[store, bound] :
         {std::pair("local[0] = 4", "(int)$local[0]"), {"int *q = &n", "$n"}})
      expectInRegion(std::string(store) + ";\n@loop on t[i]\nfor (int i = 0; i < " + bound +
                         "; i++) ;",
                     "the bounds and step of a distributed loop must not change");
    expectInRegion("int k = 1;\n@loop on t[i + $k]\nfor (int i = 0; i < 8; i++) ;",
                   "the offsets and triplets of a 'loop' must not change");
    expectInRegion("@loop on $p[i]\nfor (int i = 0; i < 2; i++) ;", "a 'loop' on a node array");
    expectInRegion("$local[0:4] = 0;", "an array assignment in a device region");
    expectInRegion("double xmp_wtime(void);\nx = $xmp_wtime();",
                   "'xmp_wtime' cannot run on a device");
  }
  expectDeviceError("@align pointer[i] with t[i]\n#pragma acc serial\n$pointer = 0;",
                    "the aligned pointer 'pointer' must not change");
  for (const std::string kernel : {"acc parallel loop", "omp target teams distribute"})
    expectDeviceError("double sum = 0;\n@loop on t[i] reduction(+:$sum)\n#pragma " + kernel +
                          "\nfor (int i = 0; i < 16; i++) sum++;",
                      "the device's value of 'sum' would be lost");
  expectDeviceError("#pragma acc data copy(u)\n$@reflect (u) acc\nn++;", "add braces");
  expectError("double at(int i) { return $u[i]; }\n" + inMain("#pragma omp target\nx = at(0);"),
              "the global array 'u' in 'at', which runs on the device");
  expectMessage("#pragma acc routine seq\nvoid meet(void) {\n$@barrier\n}", "error",
                "the 'barrier' directive in 'meet', which runs on the device", {"-fopenacc"});
}

TEST(Diagnostics, CoarraysStayOffDevices) {
  const auto expectRefused = [](const std::string &source, const std::string &place) {
    expectMessage("int box[4]:[*];\n" + source, "error", "the coarray 'box' in " + place,
                  {"-fopenacc"});
  };
  expectRefused("$#pragma acc declare create(box)\n", "a device directive");
  expectRefused(inMain("$#pragma acc host_data use_device(box)\n;"), "a device directive");
  expectRefused(inMain("$#pragma omp target update to(n, box[0:2])"), "a device directive");
  expectRefused(inMain("#pragma acc kernels\nn = $box[0];"), "a device region");
  expectRefused(inMain("#pragma omp target\nn = $box[0]:[1];"), "a device region");
  expectRefused(inMain("@bcast ($box) acc"), "a directive with 'acc'");
  expectRefused("#pragma acc routine seq\nint first(void) { return $box[0]; }",
                "a function that runs on the device");
}

TEST(Diagnostics, DeviceClauses) {
  expectDeviceError("$#pragma acc parallel firstprivate(u)\n;",
                    "'firstprivate' clause is not implemented");
  expectDeviceError("$#pragma omp target reduction(+:u[0:2])\n;",
                    "'reduction' clause is not implemented");
  expectDeviceError("$#pragma acc update self(local[0:(int)u[0]])",
                    "this use of the global array 'u'");
  expectDeviceError("$#pragma acc update self(u[0:2][0:2])", "which has 1 dimension");
  expectDeviceError("$#pragma acc enter data create(zero: u[0:2])", "the modifier 'zero'");
  expectDeviceError("$#pragma acc update self(u[1:2:3:4])", "has the form [base:length]");
  expectDeviceError("double z[16];\n$#pragma acc enter data create(z)\n@align z[i] with t[i]",
                    "'z' is used before its 'align' directive");
  for (const std::string words :
       {"devices d(2)", "barrier_device", "data copy(u) on_device(d)",
        "declare create(u) layout([block])", "declare create(u) shadow([1])"})
    expectDeviceError("$#pragma acc " + words + "\n;", "is for several devices per node");
  expectSilence(inMain("#pragma acc parallel firstprivate(u)\n{\n@barrier\n}"));
}

TEST(Diagnostics, NodesAndReferences) {
  expectError("@nodes r[$0]", "must be at least 1");
  expectError("@nodes $p[2]", "declared twice");
  expectError("@nodes r[2] = $r[0:2]", "defined from itself");
  expectErrorInMain("@barrier on $q[0]", "'q' has 2 dimensions, but is given 1 subscript");
  expectErrorInMain("@barrier on q[0][$2]", "index 2 is outside 'q', which runs from 0 to 1");
  expectErrorInMain("@barrier on q($0, 1)", "runs from 1 to 2");
  expectErrorInMain("@barrier on t[$10:7]", "index 16 is outside 't'");
  expectErrorInMain("@barrier on p[$0:2:0]", "step must not be 0");
  expectErrorInMain("@barrier on $idle", "has not been distributed");
  expectErrorInMain("@barrier on $latter", "did you mean 'later'?");
  expectErrorInMain("{\n@nodes r[*]\n}\n@barrier on $r", "not a node array or template here");
  expectWarning("@barrier on q[0][$0:2:2]", "only 1 of them", "-Wxmp-triplet-overrun");
}

TEST(Diagnostics, Templates) {
  expectError("@template r[$-1]", "negative size -1");
  expectError("@template r(5:$3)", "negative size -1");
  expectError("@distribute idle$[block][*] onto p", "1 dimension, but is given 2 formats");
  expectError("@distribute idle$[block] onto q", "but node array 'q' has 2");
  expectError("@distribute idle[$cyclic(0)] onto p", "must be at least 1");
  expectError("@nodes r[2]\n@distribute idle[$block(3)] onto r", "cannot hold the 8 indices");
  expectError("@distribute idle[gblock($local)] onto p", "array of integers");
  expectError("int m[1];\n@nodes r[2]\n@distribute idle[gblock($m)] onto r",
              "has 1 entries, but there are 2");
  expectError("@distribute $t[block] onto p", "distributed twice");
  expectError("@distribute idle[block] onto $t", "needs a node array");
  expectErrorInMain("@template_fix $t[16]", "already fixed");
  expectErrorInMain("@template_fix [block] $later", "must be given here");
  expectErrorInMain("@template_fix [cyclic] $later[4]", "formats differ");
  expectErrorInMain("@template_fix later$[4][4]", "but is given 2");
}

TEST(Diagnostics, Alignments) {
  expectError("@align $x[i] with t[i]", "not an array or pointer");
  expectError("double **m;\n@align $m[i][*] with t[i]", "array of pointers");
  expectError("@align $local[i][*] with t[i]", "1 dimension, but is given 2 subscripts");
  expectError("@align local[i] with $s[i]", "2 dimensions, but is given 1 subscript");
  expectError("@align $local[i] with t[i + 1]",
              "indices 1 to 16, but the template runs from 0 to 15");
  expectError("int m[2] = {1};\n@align $m[i] with t[i]", "must not have an initializer");
  expectError("double m[2] = {0, -0.0};\n@align $m[i] with t[i]", "other than zeros");
  expectError("int m[] = {0, 0};\n@align $m[i] with t[i]", "must be given its extent");
  expectError("@align $u[i] with t[i]", "aligned twice");
  expectError("@align local[i] with $idle[i]", "has not been distributed");
  expectError("@align local[i] with $later[i]", "only a pointer can be aligned");
  expectErrorInMain("int m[4];\n$m[0] = 1;\n@align m[i] with t[i]", "used before its 'align'");
  expectErrorInMain("int m[4];\n@align m[i] with t[i]\nreturn $m[0];\n@shadow m[1]",
                    "used before its 'shadow'");
  expectError("double *start = $u;", "is not a constant");
  expectError("float m[$n];\nvoid f(int m[]) {\n@align m[i] with t[i]\n}",
              "must be aligned at file scope");
  expectErrorInMain("x = (n ? $u : v)[0];", "subscript the global array 'u' itself");
  expectWarning("memset($u, 0, sizeof u);", "the size of all of it", "-Wxmp-global-size");
  expectErrorInMain("int m[4];\n$goto on;\n@align m[i] with t[i]\non: m[0] = 1;", "a jump past");
  expectError("@shadow $local[1]", "not a global array");
  expectError("@shadow $v[1][1]", "given 2 shadow widths");
  expectError("@shadow v[$1:-1]", "-1 is negative");
  expectError("@shadow $u[1]", "already has a shadow");
  expectError("@shadow w[$1]", "is cyclic");
  expectError(
      "struct k { int m[4]; } one, two;\n@align k.m[i] with t[i]\nvoid f(void) { one = $two; }",
      "cannot be copied");
}

TEST(Diagnostics, Allocation) {
  const std::string declared = "void *xmp_malloc(void *, ...);\n@align pointer[i] with t[i]\n";
  expectErrorInMain(declared + "pointer = $xmp_malloc(xmp_desc_of(pointer), 4, 4);",
                    "given 2 extents");
  expectErrorInMain(declared + "xmp_malloc($xmp_desc_of(u), 4);", "an aligned pointer");
  expectErrorInMain("xmp_desc_of($local);", "'local' is none of them");
}

TEST(Diagnostics, Loops) {
  expectErrorInMain("$@loop on t[i]\nwhile (n) n--;", "followed by a 'for'");
  expectErrorInMain("@loop on t[i]\nfor (int i = 1; i < 8; $i *= 2);", "fixed integer step");
  for (const std::string condition : {"i == 0", "i * 2 < 8", "i + i < 8", "n < 8", "(char)i < 8"})
    expectErrorInMain("@loop on t[i]\nfor (int i = 0; $" + condition + "; i++);",
                      "<, <=, >, >= or !=");
  expectErrorInMain("@loop on t[i]\nfor (int i = 0; $i < 8 && i < n; i++);", "have one bound");
  expectErrorInMain("@loop on t[i]\nfor (int i = 0; i != 8; $i += n);", "have a constant step");
  for (const std::string header : {"i = 8; $i-- > 0;", "i = 7; $i != ~0U; i--"})
    expectErrorInMain("@loop on t[i]\n#pragma omp parallel for\nfor (unsigned " + header + ");",
                      "make 'i' signed");
  expectErrorInMain("@loop on t[i]\nfor (int i = 8; i-- > 0; $i--);", "by a fixed integer step");
  expectErrorInMain("@loop on t[i]\nfor (int i = 0, k = 0; i < 8; $i++, k++);",
                    "step its variable alone");
  expectErrorInMain("@loop on t[i]\nfor (int i = 0; i + $n < 8; i++) n++;",
                    "must not change while it runs");
  expectErrorInMain("@loop on t[i]\nfor (int i = 0; i < 8; $i--);", "step towards its bound");
  expectErrorInMain("@loop on t[i]\nfor ($int i = {0}; i < 8; i++);", "setting its variable");
  expectErrorInMain(overT + "$i++;", "assigns its variable 'i'");
  expectErrorInMain("@loop on t[i]\nfor (int i = 0; i < $n; i++) n--;", "must not change");
  expectErrorInMain("@loop ($k) on t[k]\nfor (int i = 0; i < 8; i++);", "controls no loop");
  expectErrorInMain("@loop on $t[n]\nfor (int i = 0; i < 8; i++);", "no subscript of 't'");
  expectErrorInMain("@loop on t[$i + 1]\nfor (int i = 0; i < 16; i += 3);", "reaches index 16");
  expectErrorInMain("@loop on c[i] expand($1)\nfor (int i = 0; i < 8; i++);", "is cyclic");
  expectErrorInMain(
      "@loop (i) on t[$i + k]\nfor (int i = 0; i < 8; i++) for (int k = 0; k < 2; k++);",
      "list both");
  expectErrorInMain("@loop on s[i][$n]\nfor (int i = 0; i < 8; i++) for (; n < 8; n++);",
                    "changes inside the nest");
  expectErrorInMain("@loop on t[i] reduction(+:x)\nfor (int i = 0; i < 8; i++) $goto out;\nout:;",
                    "skip the loop's reduction");
  expectErrorInMain("$@loop on t[i] reduction(+:x)\n#pragma omp for\nfor (int i = 0; i < 8; i++);",
                    "every thread");
  expectErrorInMain("@loop on t[i] $margin(-1)\nfor (int i = 0; i < 8; i++) break;",
                    "cannot be ended by 'break'");
  expectErrorInMain("@loop on t[n] reduction(+:$n)\nfor (n = 0; n < 8; n++);", "own variable");
  expectSilence(inMain("@loop on t[n]\nfor ((n) = 0; ((n) < (8)); (n)++) u[n] = 0;"));
  const std::string loop = ")\nfor (int i = 0; i < 8; i++);";
  expectErrorInMain("@loop on t[i] reduction(+:$u" + loop, "cannot be a loop's reduction variable");
  expectErrorInMain("@loop on t[i] reduction(^:$x" + loop, "needs an integer type");
  expectErrorInMain("_Complex float z;\n@loop on t[i] reduction(max:$z" + loop,
                    "needs a real type");
}

TEST(Diagnostics, Communication) {
  expectErrorInMain("@reflect ($v)", "has no shadow");
  expectErrorInMain("@reflect (u) width($3)", "width 3 exceeds the shadow of 'u', which is 2");
  expectErrorInMain("@reflect (u) width($-1)", "is negative");
  expectErrorInMain("@reflect (u) width($1, 1)", "given 2 widths");
  expectError("@shadow v[*]\n" + inMain("@reflect (v) width($/periodic/1)"), "cannot be periodic");
  expectErrorInMain("struct { int m; } k;\n@reduction (+:$k)", "integer, floating or complex");
  expectErrorInMain("@bcast ($pointer)", "write a section");
  expectErrorInMain("const int k = 1;\n@bcast ($k)", "is const");
  expectErrorInMain("$@gmove\nx += u[0];", "simple assignment");
  expectErrorInMain("@gmove\nx = $u[0] + 1;", "no arithmetic");
  expectErrorInMain("@gmove\nv[0:4] $= u[4:7];", "4 elements on the left, 7 on the right");
  expectErrorInMain("@gmove\nv[$12:5] = x;", "index 16 is outside 'v'");
  expectErrorInMain("@gmove out\n$x = u[0];", "must be a global array");
}

TEST(Diagnostics, Sections) {
  expectErrorInMain("local[0:4] = local[$0:5];", "shapes differ");
  expectErrorInMain("double m[4][4];\nlocal[0:4] = $m[:][:];", "shapes differ");
  expectErrorInMain("local[0:$x] = 1;", "expected an integer");
  expectErrorInMain("local[$0:4:0] = 1;", "step must not be 0");
  expectErrorInMain("local[$0:0] = 1;", "must be at least 1");
  expectErrorInMain("local[$8:15] = 1;", "the second part of a section is a length");
  expectErrorInMain("pointer[$2:] = 1;", "needs a length");
  expectErrorInMain("if ((local[$:] = 1)) n++;", "only in an assignment statement");
  expectErrorInMain("$x = local[:];", "only to a section");
  expectErrorInMain("$u[:] = 1;", "needs '#pragma xmp array'");
  expectErrorInMain("$@array on t\nx = 1;", "assignment to an array section");
  expectErrorInMain("@array on $p\nu[:] = 1;", "needs a template");
}

TEST(HaloWarnings, ProvableMistakes) {
  expectWarning("@reflect (u)\n" + overT + "v[i] = $u[i + 3];", "reaches 3 elements beyond",
                "widen the shadow to [3]");
  expectWarning("@reflect (u)\n" + overT +
                    "for (int d = -3; d < 1; d++) { const int k = d + i; v[i] += $u[k]; }",
                "-Wxmp-beyond-shadow", "[3]");
  expectWarning(
      "@reflect (u)\n@loop on t[i] expand(2)\nfor (int i = 1; i < 15; i++) x = $u[i - 1];",
      "a shadow of 2", "[3]");
  expectWarning(overT + "u[i] = $v[i - 1];", "'v' has no shadow", "#pragma xmp shadow v[1]");
  expectWarning(overT + "v[i] = $u[i - 1];", "no 'reflect' ever fills [-Wxmp-missing-reflect]",
                "#pragma xmp reflect (u)");
  expectWarning("@reflect (a) orthogonal\n" + overS + "b[j][i] = a[j][i - 1] + $a[j + 1][i - 1];",
                "-Wxmp-orthogonal-corner", "remove 'orthogonal'");
}

TEST(HaloWarnings, CorrectProgramsGetNone) {
  expectSilence(inMain("@reflect (u)\n" + overT + "v[i] = u[i - 2] + u[i + 2];"));
  expectSilence(
      inMain("@reflect (a) orthogonal\n" + overS + "b[j][i] = a[j][i - 1] + a[j + 1][i];"));
  expectSilence(inMain(overT + "if (i % 8 != 7) u[i] = v[i + 1];"));
  expectSilence(inMain("@loop on t[i]\nfor (int i = 0; i < 16; i += 2) u[i] = v[i + 1];"));
  expectSilence(inMain("@loop on t[i]\nfor (int i = 0; i < 1; i++) v[i] = v[i + 1];"));
  expectSilence(inMain("@loop on t[i + 1]\nfor (int i = 0; i < 15; i++) v[i + 1] = 0;"));
  expectSilence(inMain("@loop on t[i] expand(-1)\nfor (int i = 0; i < 16; i++) x = v[i + 1];"));
  expectSilence(inMain("@loop on t[i] expand(1)\nfor (int i = 0; i < 16; i++) u[i] = i;\n" + overT +
                       "v[i] = u[i + 1];"));
  expectSilence(inMain("void *halo = xmp_desc_of(u);\n" + overT + "v[i] = u[i + 1];"));
  expectSilence("void exchange(void);\n" + inMain("exchange();\n" + overT + "v[i] = u[i + 1];"));
  expectSilence(inMain(overT + "v[i] = u[i - 1];"), {"-Wno-xmp-missing-reflect"});
}

TEST(HaloWarnings, ObeyWerror) {
  const std::string source = inMain(overT + "v[i] = u[i - 1];");
  expectMessage(inMain(overT + "v[i] = $u[i - 1];"), "error", "-Wxmp-missing-reflect]",
                {"-Werror"});
  EXPECT_TRUE(translateSource(source, {"-Werror", "-Wno-error=xmp-missing-reflect"}).translation);
}

TEST(Diagnostics, CThatOnlyGccTakesMattersOnlyToCodeThatIsTranslated) {
  const std::string price = "struct price { $_Decimal64 value; int count; } *price;\n";
  expectError(price + inMain("u[0] = price->count;"), "decimal");
  expectError("enum { a = sizeof($_Decimal64), b };\nenum { c = b };\n" + inMain("u[0] = c;"),
              "decimal");
  std::string unmarked = price;
  llvm::erase(unmarked, '$');
  EXPECT_TRUE(translateSource(unmarked + "int f(void) { return price->count; }").translation);
  expectErrorInMain("double $f(int i) { return u[i]; }", "a nested function that uses XMP");
}

} // namespace
} // namespace penumbra
