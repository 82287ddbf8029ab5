#include <stdio.h>

size_t cudnnGetVersion(void);

int main(void) {
    int code = cudnnGetVersion();
    printf("cudnn %d.%d.%d\n", code / 10000, code % 10000 / 100, code % 100);
    return 0;
}
