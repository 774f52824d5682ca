// The exchange for the second nest would overwrite the sums of the first.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: while its shadow holds sums
enum { N = 8 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

int a[N], b[N];
#pragma xmp align [i] with t[i] :: a, b

int main(int argc, char **argv) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N - 1; i++)
    a[i + 1] += argc;
#pragma xmp loop on t[i] /* <- here */
  for (int i = 0; i < N - 1; i++)
    b[i] = a[i + 1];
#pragma xmp reduce_shadow (a)
  return argv == 0;
}
