// flags: -fxmp-parallelize
// expect: compile-error
// message: an XMP directive cannot be used under -fxmp-parallelize
#pragma xmp nodes p[*] // <- here

int main(void) { return 0; }
