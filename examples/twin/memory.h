// The allocator of all baselines. It gives them what Penumbra gives its own arrays: huge pages, and
// a start in another cache set for each field, so that a loop over many does not evict its own
// lines. Memory is zeroed, and lasts until the program ends.
//
// TWIN_PAGES=small goes without huge pages, to show what they are worth.
#pragma once

#include <stddef.h>

void *allocate_field(size_t count, size_t element_bytes);

// Collective. A field in an MPI-3 shared window. Its size may differ between the ranks.
void *allocate_shared_field(size_t count, size_t element_bytes);

// Where this rank finds another's counterpart of `mine`, which points into a shared field.
// `host_rank` is from rank_on_host.
void *counterpart(const void *mine, int host_rank);

// For a window that MPI's own calls will use. MPI keeps its own mapping, in which the processor may
// still see the huge pages as runs of small ones.
void request_huge_pages(void *window_base, size_t bytes);

// What rounding up to huge pages has added. It is not counted as a twin's memory.
double padding_mebibytes(void);
