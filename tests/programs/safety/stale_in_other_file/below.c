#include "field.h"

double below(int i) { return u[i - 1]; }
