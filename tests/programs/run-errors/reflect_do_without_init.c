// On the host and under -fxmp-check: reflect_do takes each array's recorded widths, and needs them.
// flags: -fxmp-check
// expect: run-error
// message: reflect_do of 'w' comes before any reflect_init of it
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
int u[8], v[8], w[8];
#pragma xmp align [i] with t[i] :: u, v, w
#pragma xmp shadow [1] :: u, v, w

int main(void) {
#pragma xmp reflect_init (u) width(1:0)
#pragma xmp reflect_init (v) width(0:1)
#pragma xmp loop on t[i]
  for (int i = 0; i < 8; i++)
    u[i] = v[i] = i + 1;
#pragma xmp reflect_do (u, v)
  int wrong = 0;
#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 1; i < 7; i++)
    wrong += u[i - 1] + v[i + 1] != 2 * i + 2;
  if (wrong == 0) {
#pragma xmp reflect_do (u, w) // <- here
  }
  return 0;
}
