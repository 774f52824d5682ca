// The first task stays in its node's block, and the second does not.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: line 18 goes to an element that the task's node does not own
enum { N = 8 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

int a[N];
#pragma xmp align a[i] with t[i]

int main(int argc, char **argv) {
#pragma xmp task on t[0]
  a[1] = 1;
#pragma xmp task on t[2 + argc] /* <- here */
  a[3 + argc] = 1;
  return argv == 0;
}
