// One nest, whose order matters only when its source lies on another node.
// flags: -fxmp-check
// expect: run-error
// message: stale shadow cell u[3]
#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
static double u[8];
#pragma xmp align [i] with t[i], shadow [1] :: u

static void pass_on(int first, int end) {
#pragma xmp reflect (u)
#pragma xmp loop on t[i]
  for (int i = first; i < end; i++)
    u[i] = u[i - 1] + 1; // <- here
}

int main(void) {
  pass_on(5, 8);
  pass_on(4, 6);
  pass_on(3, 6);
  return 0;
}
