// A child of fork sees arrays and coarrays as they were, and what it writes or frees stays its own.
// ranks: 1 3
#define _XOPEN_SOURCE 700
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmp.h>
#define N 1500000
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double fixed[N], *allocated;
#pragma xmp align fixed[i] with t[i]
#pragma xmp align allocated[i] with t[i]
#pragma xmp shadow fixed[1]
int initialised:[*] = 5, zeroed[3000]:[*];

static void fill(int value) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    fixed[i] = allocated[i] = value;
  initialised = zeroed[2999] = value;
}

static int differences(int value) {
  int count = (initialised != value) + (zeroed[2999] != value);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    count += (fixed[i] != value) + (allocated[i] != value);
  return count;
}

static int failed(pid_t child) {
  int status = 1;
  return child < 0 || waitpid(child, &status, 0) != child || status != 0;
}

static int run_child(int go) {
  char token;
  int wrong = read(go, &token, 1) != 1 || differences(1);
  fill(3);
  const pid_t grandchild = fork();
  if (grandchild == 0)
    _exit(differences(3) != 0);
  wrong |= failed(grandchild);
  free(allocated);
  allocated = xmp_malloc(xmp_desc_of(allocated), N);
  fill(4);
  return wrong || differences(4);
}

int main(void) {
  allocated = xmp_malloc(xmp_desc_of(allocated), N);
  fill(1);
#pragma xmp reflect (fixed)
  int go[2];
  if (pipe(go) != 0)
    return 2;
  const pid_t child = fork();
  if (child == 0)
    exit(run_child(go[0]));
  fill(2);
  int wrong = write(go[1], "", 1) != 1 || failed(child) || system("true") != 0 || differences(2);

  // The parent still shares with the other ranks.
  xmp_sync_all(NULL);
  wrong |= zeroed[2999]:[(xmpc_this_image() + 1) % xmp_num_images()] != 2;
#pragma xmp reduction (|:wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
