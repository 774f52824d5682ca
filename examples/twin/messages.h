// The halo styles that send messages; halo.h describes the calls.
//
// Receives are posted first, messages are unpacked as they arrive, and a rank that is its own
// neighbour just copies.
#pragma once

#include "halo.h"

struct messages *create_messages(const struct tile *tile, const struct halo_shape *shape,
                                 enum halo_style style);
void destroy_messages(struct messages *halo);
void exchange_messages(struct messages *halo, void *const fields[]);
