// The reduction of one double that a time step needs, by MPI_Allreduce or through a shared window.
#pragma once

#include <mpi.h>
#include <stdbool.h>

// Collective. The window is used only if all ranks are on one host. Lasts until the program ends.
struct reducer *create_reducer(bool through_window);

// Collective. `operation` is MPI_SUM or MPI_MIN. All ranks get the same bits.
double reduce_double(struct reducer *reducer, double value, MPI_Op operation);
