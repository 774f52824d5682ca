// expect: run-error
// message: jumped out of this loop at index 6, but another went on to index 0
#define N 8
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
int a[N];
#pragma xmp align a[i] with t[i]

int main(void) {
#pragma xmp loop on t[i] // <- here
  for (int i = N - 1; i >= 0; i--) {
    if (i == 6)
      break;
    a[i] = i;
  }
  return 0;
}
