// The modulus is a variable, and turns out to be less than the array's extent.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: wraps round at 7, but its dimension 1 has extent 8
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

double a[8], b[8];
#pragma xmp align [i] with t[i] :: a, b

int main(int argc, char **argv) {
  const int n = 6 + argc;
#pragma xmp loop on t[i] /* <- here */
  for (int i = 0; i < n; i++)
    b[i] = a[(i + 1) % n];
  return argv == 0;
}
