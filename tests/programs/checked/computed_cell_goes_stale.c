// ranks: 2 3
// flags: -fxmp-check
// expect: run-error
// message: this node computed it itself
#pragma xmp nodes p[*]
#pragma xmp template t[12]
#pragma xmp distribute t[block] onto p
static double u[12], v[12];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(void) {
#pragma xmp loop on t[i] expand(1)
  for (int i = 0; i < 12; i++)
    u[i] = i;
#pragma xmp loop on t[i]
  for (int i = 1; i < 12; i++)
    v[i] = u[i - 1];
#pragma xmp loop on t[i] expand(1)
  for (int i = 0; i < 12; i++)
    u[i] = 2 * i;
#pragma xmp loop on t[i]
  for (int i = 0; i < 12; i++)
    u[i] = -1;
#pragma xmp loop on t[i]
  for (int i = 1; i < 12; i++)
    v[i] = u[i - 1]; // <- here
  return 0;
}
