// The owner is not there when the nest starts.
// flags: -fxmp-check
// expect: run-error
// message: stale shadow cell u[4]
#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
static double u[8], v[8];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

static void shift_first_half(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < 4; i++)
    v[i] = u[i + 1]; // <- here
}

int main(void) {
#pragma xmp reflect (u)
#pragma xmp loop on t[i]
  for (int i = 0; i < 8; i++)
    u[i] = 1;
#pragma xmp task on p[0]
  shift_first_half();
  return 0;
}
