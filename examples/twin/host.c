#include "host.h"

#include <sched.h>
#include <stdint.h>

MPI_Comm host_ranks(void) {
  static MPI_Comm host = MPI_COMM_NULL;
  if (host == MPI_COMM_NULL)
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  return host;
}

int host_size(void) {
  int size;
  MPI_Comm_size(host_ranks(), &size);
  return size;
}

bool all_on_one_host(void) {
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return host_size() == ranks;
}

int rank_on_host(int rank) {
  MPI_Group world, host;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Comm_group(host_ranks(), &host);
  int found;
  MPI_Group_translate_ranks(world, 1, &rank, host, &found);
  MPI_Group_free(&world);
  MPI_Group_free(&host);
  return found == MPI_UNDEFINED || found == MPI_PROC_NULL ? -1 : found;
}

static int free_window(MPI_Comm self, int key, void *handle, void *unused) {
  (void)self, (void)key, (void)unused;
  MPI_Win window = MPI_Win_f2c((MPI_Fint)(intptr_t)handle);
  return MPI_Win_free(&window);
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, newest first.
void free_at_finalize(MPI_Win window) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_window, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)(intptr_t)MPI_Win_c2f(window));
  MPI_Comm_free_keyval(&key);
}

void yield_to_others(void) {
  int arrived;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
  sched_yield();
}
