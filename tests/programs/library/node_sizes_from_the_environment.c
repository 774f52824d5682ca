// XMP_NODE_SIZE0 shapes a node array, Omni's heap size is accepted, and main may be void.
// ranks: 3
// env: XMP_NODE_SIZE0=3 XMP_ONESIDED_HEAP_SIZE=128M XMP_PLACEMENT=Blocked
#include <stdio.h>
#include <xmp.h>

#pragma xmp nodes p[*][*]

void main() {
  int columns = 0, column = 0;
  const double start = xmp_wtime();
  xmp_nodes_size(xmp_desc_of(p), 1, &columns);
  xmpc_nodes_index(xmp_desc_of(p), 1, &column);
  int ok = columns == 3 && column == xmpc_this_image() && xmp_wtick() > 0 && xmp_wtime() >= start;
#pragma xmp reduction(&&:ok)
#pragma xmp task on p[0][0]
  {
    puts(ok ? "PASS" : "FAIL");
    xmp_exit(!ok);
  }
}
