#include "halo.h"

#include "memory.h"
#include "messages.h"
#include "shared_halo.h"

#include <stdlib.h>
#include <string.h>

// One of the two is null.
struct halo {
  struct messages *messages;
  struct shared_halo *shared;
};

const char *const halo_style_names[HALO_STYLES] = {"packed", "datatype", "in-place",
                                                   "pull",   "push",     "mailbox"};

enum halo_style chosen_halo_style(void) {
  const char *name = getenv("TWIN_HALO");
  if (!name)
    return HALO_PACKED;
  for (int style = 0; style < HALO_STYLES; style++)
    if (strcmp(name, halo_style_names[style]) == 0)
      return style;
  abort_twin("TWIN_HALO must be packed, datatype, in-place, pull, push or mailbox, not '%s'", name);
}

void *allocate_halo_field(enum halo_style style, size_t count, size_t element_bytes) {
  return style == HALO_PULL || style == HALO_PUSH ? allocate_shared_field(count, element_bytes)
                                                  : allocate_field(count, element_bytes);
}

struct halo *create_halo(const struct tile *tile, const struct halo_shape *shape,
                         enum halo_style style) {
  struct halo *halo = calloc(1, sizeof *halo);
  if (!halo)
    abort_twin("out of memory");
  if (uses_shared_window(style))
    halo->shared = create_shared_halo(tile, shape, style);
  else
    halo->messages = create_messages(tile, shape, style);
  return halo;
}

void destroy_halo(struct halo *halo) {
  if (halo->shared)
    destroy_shared_halo(halo->shared);
  else
    destroy_messages(halo->messages);
  free(halo);
}

void exchange_halo(struct halo *halo, void *const fields[]) {
  if (halo->shared)
    exchange_shared_halo(halo->shared, fields);
  else
    exchange_messages(halo->messages, fields);
}
