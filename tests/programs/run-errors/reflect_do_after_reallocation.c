// Another array does not inherit the widths of one that has ended.
// expect: run-error
// message: reflect_do of 'v' comes before any reflect_init of it
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

static void plan(void) {
  double u[8];
#pragma xmp align u[i] with t[i]
#pragma xmp shadow u[1]
#pragma xmp reflect_init (u) width(0:1)
}

static void exchange(void) {
  double v[8];
#pragma xmp align v[i] with t[i]
#pragma xmp shadow v[1]
#pragma xmp reflect_do (v) // <- here
}

int main(void) {
  plan();
  exchange();
  return 0;
}
