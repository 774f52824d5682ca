// ranks: 1
// expect: run-error
// message: this node waits for itself
#pragma xmp nodes p[*]

int main(void) {
#pragma xmp post (p[0], 1)
#pragma xmp wait (p[0], 2) // <- here
  return 0;
}
