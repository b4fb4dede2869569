/* Gathers gcov's counters on pages of their own, for counters.c to map a file over. */
SECTIONS
{
    .counters (NOLOAD) : ALIGN(CONSTANT(MAXPAGESIZE))
    {
        counters_start = .;
        *(.bss.__gcov0.*)
        . = ALIGN(CONSTANT(MAXPAGESIZE));
        counters_end = .;
    }
}
INSERT BEFORE .bss;

__wrap___gcov_exit = counters_keep;
