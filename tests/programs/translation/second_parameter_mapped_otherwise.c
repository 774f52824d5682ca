// A parameter that shares the first one's descriptor is still checked against its own storage.
// expect: run-error
// message: 'from' is not mapped like 'bare'
#pragma xmp nodes p[*]
#pragma xmp template t[16]
#pragma xmp distribute t[block] onto p
double wide[16], bare[16];
#pragma xmp align [i] with t[i] :: wide, bare
#pragma xmp shadow wide[1]

static void copy(double *to, const double *from) {
#pragma xmp align [i] with t[i], shadow [1] :: to, from // <- here
#pragma xmp loop on t[i]
  for (int i = 0; i < 16; i++)
    to[i] = from[i];
}

int main(void) {
  copy(wide, bare);
  return 0;
}
