/* What a repair command gets, and does not get, from the daemon's unit. */
#include "gym/repair/bed.h"

NSPAWN_SCENARIO(a_command_may_be_32_bit_and_is_not_spared_by_the_oom_killer)
{
    bed_start("", "",
              "  service:a:\n"
              "    repair: {command: 'setarch linux32 cat /proc/self/oom_score_adj >/run/score'}\n"
              "    probes: {p: {file: /}}\n");
    nspawn_must("planarian repair service:a");
    expect_text(nspawn_read("/run/score"), "0\n");
    expect_text(nspawn_must("systemctl show -P OOMScoreAdjust planariad"), "-500");
}
