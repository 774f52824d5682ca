// The halo styles that copy through MPI-3 shared windows; halo.h describes the calls.
//
// A rank waits only for its neighbours. Those on other hosts get packed messages.
#pragma once

#include "halo.h"

struct shared_halo *create_shared_halo(const struct tile *tile, const struct halo_shape *shape,
                                       enum halo_style style);
void destroy_shared_halo(struct shared_halo *halo);
void exchange_shared_halo(struct shared_halo *halo, void *const fields[]);
