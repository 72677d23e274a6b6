/* A run-time error names the directive and both sections (warnings allowed). */
// fails: partly_present.c:11
// fails: [4:6]
// fails: [0:6]
// fails: is only partly present on the device

int main(void)
{
    int values[10] = {0};
#pragma acc enter data copyin(values[0:6])
#pragma acc enter data copyin(values[4:6])
    return 0;
}
