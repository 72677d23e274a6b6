#include "classes.h"

int size_of(const struct problem *this) { return this->class == 'S' ? 12 : 64; }
