struct problem { char class; };

int size_of(const struct problem *this);
