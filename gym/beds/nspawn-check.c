/* Checks the container bed itself, so that a fault in it is not taken for one in planarian. */
#include "gym/beds/nspawn.h"

NSPAWN_SCENARIO(boots_cleanly_and_keeps_its_files)
{
    nspawn_write("/etc/greeting", "it's here");
    nspawn_boot();
    expect_text(nspawn_must("systemctl --failed --no-legend"), "");
    expect_text(nspawn_must("grep -o \"it's\" /etc/greeting"), "it's");
    nspawn_must("loginctl && systemd-run --quiet --wait cp /etc/greeting /var/copy");
    expect_contains(nspawn_run("gym tool absent").out, "no tool is called absent");

    nspawn_run("systemctl poweroff");
    nspawn_await_exit();
    nspawn_boot();
    expect_text(nspawn_read("/var/copy"), "it's here");
}
