// flags: -fxmp-parallelize
// expect: compile-error
// message: Clang cannot parse 'room'
static int room(int n) { // <- here
  struct {
    char bytes[n];
  } record;
  return sizeof record;
}

int main(void) { return room(0); }
