/* A tick reads a little from each of thousands of pages, and finding the pages is a tenth of its cost. These ask glibc
 * to grow its heap in large steps, and the kernel to back those with huge pages. Where either will not, nothing
 * changes. */
#pragma once

/* Gives where the advice has reached. */
char *tr_huge_pages_start(void);
/* Advises whatever the heap has grown by. Without growth it makes no system call. */
char *tr_huge_pages_extend(char *advised_end);
