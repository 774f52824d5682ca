// Gives the twins' memory to a serial or OpenMP baseline, with no change to its source: the linker's
// --wrap sends its calloc and free here.
#include "memory.h"

void *__wrap_calloc(size_t count, size_t element_bytes) {
  return allocate_field(count, element_bytes);
}

// Fields last until the program ends.
void __wrap_free(void *memory) { (void)memory; }
