// flags: -fxmp-sums=exact
// expect: run-error
// message: an element of 'bins' that its reduction leaves out
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int main(void) {
  double bins[3] = {0};
#pragma xmp loop on t[i] reduction(+ : bins[0 : 2]) // <- here
  for (int i = 0; i < 8; i++)
    bins[i % 3] += i;
  return 0;
}
