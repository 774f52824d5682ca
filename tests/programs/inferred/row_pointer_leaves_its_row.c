// How far the pointer goes is known only in the run.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: leaves the row
enum { N = 8 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

int a[N][4], b[N];
#pragma xmp align a[i][*] with t[i]
#pragma xmp align b[i] with t[i]

int main(int argc, char **argv) {
  for (int width = 4 * argc; width <= 5; width++) {
#pragma xmp loop on t[i] /* <- here */
    for (int i = 0; i < N - 1; i++) {
      const int *row = a[i];
      for (int k = 0; k < width; k++)
        b[i] += row[k];
    }
  }
  return argv == 0;
}
