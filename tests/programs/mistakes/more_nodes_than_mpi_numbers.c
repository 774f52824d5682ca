// expect: compile-error
// message: more than MPI can number
#pragma xmp nodes p[1L << 40] /* <- here */

int main(void) { return 0; }
