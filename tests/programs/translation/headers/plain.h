#pragma once
#include "sub folder/grid.h"
enum { LAST = N - 1 };
