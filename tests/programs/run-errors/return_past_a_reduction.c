// expect: run-error
// message: past a directive in which the others would wait
#define N 8
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static int count_until(int last) {
  int count = 0;
#pragma xmp loop on t[i] reduction(+ : count) // <- here
  for (int i = 0; i < N; i++) {
    if (i == last)
      return -1;
    count++;
  }
  return count;
}

int main(void) { return count_until(6) + count_until(N) == 0; }
