// An array that has left the device is named, although the directive has run before.
// flags: --cc=clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu
// expect: run-error
// message: 'v' is not present on the device
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
double u[8], v[8];
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow [1] :: u, v

int main(void) {
#pragma omp target enter data map(to: u, v)
  for (int turn = 0; turn < 2; turn++) {
#pragma xmp reflect (u, v) acc // <- here
#pragma omp target exit data map(delete: v)
  }
  return 0;
}
