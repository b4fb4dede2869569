/* The manual's way to try a kernel on Debian, on a /boot of the scenario's own. */
#include "gym/harness/instance.h"

SCENARIO(the_recipe_reboots_only_into_a_whole_generation, .needs_root = true)
{
    const char *recipe = must("sed -n '/^echo .source/,/^try_kernel \"/p' '%s/docs/boot.md' | "
                              "sed -E \"s,/(boot|srv)/,$PWD&,g\"",
                              gym_source());

    write_text("recipe", "systemctl() { touch %s/rebooted; }\n%s\n", gym_home(), recipe);
    write_text("proc/cmdline", "root=/dev/vda\n");
    write_text("boot/grub/grub.cfg", "menuentry Debian {\n}\n");
    instance_settings("generations: {backend: directory}");
    instance_start();

    must("seq 100 >boot/vmlinuz-$(uname -r) && ! sh recipe && test ! -e rebooted");
    must("seq 200 >boot/initrd.img-$(uname -r) && sh recipe && test -e rebooted");
    must("cmp boot/initrd.img-* boot/grub/planarian/*/initrd");
    expect_contains(must("planarian transactions"), "AwaitingBoot");
}
