// A section that passes the array's end is refused, not cut to what each node owns.
// flags: --cc=clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu
// expect: run-error
// message: index 8 in dimension 1 of 'u' is outside its bounds
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
double u[8];
#pragma xmp align u[i] with t[i]

int main(int argc, char **argv) {
#pragma omp target enter data map(to: u[argc:8]) // <- here
  return argv == 0;
}
