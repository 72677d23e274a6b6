/* The calls that `accport verify` puts around a region's launches:
 *
 *     if (accport_check(7)) {
 *         accport_watch("grid", &grid[0][0], 3, 0, 2, (long)columns);
 *         if (accport_replay()) { ...the region as serial C...; accport_replayed(); }
 *     }
 *     ...the launches...
 *     accport_compare();
 */
#ifdef __cplusplus
extern "C" {
#endif

/* Whether this run of the region is one to check. */
int accport_check(int);
/* A name, the first element, its type, whether its order is free, its number of subscripts and its rows' lengths. */
void accport_watch(const char *, const volatile void *, int, int, int, ...);
/* True in a copy of the process whose watched memory holds the device's values. */
int accport_replay(void);
/* Hands the results to the original process, and ends the copy. */
void accport_replayed(void);
void accport_compare(void);

#ifdef __cplusplus
}
#endif
