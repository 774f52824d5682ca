// The kernel runs once the loop has ended, and the message still names its own line.
// flags: -O2
// env: XMP_TILE=2
// expect: run-error
// message: SIGFPE in this loop
#pragma xmp nodes p[*]
#pragma xmp template t[16]
#pragma xmp distribute t[block] onto p
int a[16], b[16];
#pragma xmp align [i] with t[i], shadow [1] :: a, b

int main(void) {
  for (int step = 3; step >= 0; step--) {
#pragma xmp reflect (a)
#pragma xmp loop on t[i] // <- here
    for (int i = 1; i < 16; i++)
      b[i] = (a[i - 1] + 7) / step;
#pragma xmp loop on t[i]
    for (int i = 0; i < 16; i++)
      a[i] = b[i];
  }
  return 0;
}
