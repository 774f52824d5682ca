// ranks: 2
// expect: run-error
// message: image 1 of 'x' does not exist; the images are 0 to 0 in this task
#pragma xmp nodes p[*]

int x:[*];

int main(void) {
#pragma xmp task on p[0]
  x:[1] = 1; // <- here
  return 0;
}
