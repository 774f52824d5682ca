#include "grid.h"

double left_of(int i) { return state.u[i - 1]; } /* <- here */
