#ifndef PLAIN_H
#define PLAIN_H

extern int calls;
double sum_of_filled(int n);
int fill(int n, int *restrict values);

#endif
