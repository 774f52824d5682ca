// The subscript reaches no neighbour, but the loop runs past the array and so wraps all the same.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: the loop is not known to stay inside its dimension 1
#pragma xmp nodes p[*]
#pragma xmp template t[44]
#pragma xmp distribute t[block] onto p

int a[40], b[44];
#pragma xmp align [i] with t[i] :: a, b

int main(int argc, char **argv) {
#pragma xmp loop on t[i] /* <- here */
  for (int i = 0; i < 43 + argc; i++)
    b[i] = a[i % 40];
  return argv == 0;
}
