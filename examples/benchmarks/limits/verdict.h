/* The programs of examples/limits check themselves. */
#pragma once

#include <stdio.h>
#include <xmp.h>

/* Collective. Returns the exit status. */
static int verdict(long wrong) {
#pragma xmp reduction(+ : wrong)
  if (wrong != 0 && xmpc_node_num() == 0)
    fprintf(stderr, "%ld values are wrong\n", wrong);
  return wrong != 0;
}
