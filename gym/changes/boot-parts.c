/* Which parts of a generation only a boot can test. */
#include "gym/changes/bed.h"

SCENARIO(each_part_that_differs_from_the_running_generation_is_named)
{
    /* Each generation is the one before, with this done to it. */
    static const char *const changes[][2] = {
        {"echo 1 | tee kernel initrd boot-loader fstab; printf 'init=/a\\nquiet' >kernel-params",
         "kernel, initrd, kernel options, boot loader, filesystem options"},
        {"echo 'init=/b quiet' >kernel-params", ""},
        {"echo 2 >initrd", "initrd"},
        {"echo 'init=/b loud' >kernel-params", "kernel options"},
        {"echo 2 >boot-loader", "boot loader"},
        {"echo 2 >fstab", "filesystem options"},
    };
    pid_t daemon = generations_start(NULL, NULL);

    for (size_t i = 0; i < ELEMENTSOF(changes); i++) {
        must("(cd good; %1$s) && cp -a good next-%2$zu && planarian apply next-%2$zu",
             changes[i][0], i);
        expect_text(json_get_string(last_transaction(), "boot_diff") ?: "", changes[i][1]);
    }
    instance_stop(daemon);
}
