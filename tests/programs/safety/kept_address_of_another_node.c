// All nodes take the address, which is no fault until one that lacks the element goes through it.
// ranks: 2
// expect: run-error
// message: index 13 in dimension 1 of 'u' is not on this node
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N];
#pragma xmp align u[i] with t[i]

int main(void) {
  double *right = &u[12];
  double *wrong = &u[13]; // <- here
#pragma xmp task on t[12]
  *right = 1;
  *wrong = 1;
  return 0;
}
