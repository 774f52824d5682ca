// Only the run can tell that the nest updates its input in place.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: write to a second array
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

double a[8], b[8];
#pragma xmp align [i] with t[i] :: a, b

static void shift(double to[8], double from[8]) {
#pragma xmp align [i] with t[i] :: to, from
#pragma xmp loop on t[i] /* <- here */
  for (int i = 1; i < 8; i++)
    to[i] = from[i - 1];
}

int main(void) {
  shift(a, b);
  shift(b, b);
  return 0;
}
