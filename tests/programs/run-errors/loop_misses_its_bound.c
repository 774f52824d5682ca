// A loop whose condition is != must meet its bound.
// expect: run-error
// message: never meets its bound 7
#pragma xmp nodes p[*]
#pragma xmp template t[16]
#pragma xmp distribute t[block] onto p

int main(int argc, char **argv) {
  (void)argv;
#pragma xmp loop on t[i] // <- here
  for (int i = 0; i != 6 + argc; i += 2)
    ;
}
