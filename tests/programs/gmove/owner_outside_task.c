// Without `in`, the owners of the right side must be executing.
// expect: run-error
// message: owns part of the section of 'a' but is outside the executing node set
#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
int a[8];
#pragma xmp align a[i] with t[i]

int main(void) {
  int last = 0;
#pragma xmp task on p[0]
  {
#pragma xmp gmove // <- here
    last = a[7];  // <- here
  }
#pragma xmp barrier
  return last;
}
