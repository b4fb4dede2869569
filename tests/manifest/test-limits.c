/* The limits, each from both sides, and properties over seeded input. */
#include "base/parse.h"
#include "tests/manifest/loading.h"

#define _cleanup_buffer_ _cleanup_(buffer_done)

static void repeat(Buffer *text, char c, size_t count)
{
    memset(buffer_extend(text, count), c, count);
}

static void assert_verdict(const Buffer *text, bool over, const char *part)
{
    _cleanup_config_ Config *config = try_config(NULL, buffer_text(text));

    ck_assert_msg(!config == over, "%.500s", last_mistakes());
    if (over)
        assert_contains(last_mistakes(), part);
}

TEST_LOOP(the_size_of_a_file, 2)
{
    _cleanup_buffer_ Buffer text = {0};

    repeat(&text, '#', 16 * MIB + _i);
    assert_verdict(&text, _i, "16 MiB");
}

TEST_LOOP(the_depth_of_nesting, 3)
{
    _cleanup_buffer_ Buffer text = {0};
    size_t depth = (size_t[]){31, 32, 1000000}[_i];

    buffer_printf(&text, "x-a: ");
    repeat(&text, '[', depth);
    repeat(&text, ']', depth);
    assert_verdict(&text, _i, "32 levels");
}

TEST_LOOP(the_depth_through_aliases, 2)
{
    _cleanup_buffer_ Buffer text = {0};

    buffer_printf(&text, "x-0: &a []\n");
    for (int i = 1; i < 31 + _i; i++)
        buffer_printf(&text, "x-%d: &a [*a]\n", i);
    assert_verdict(&text, _i, "32 levels");
}

TEST_LOOP(the_number_of_probes, 2)
{
    _cleanup_buffer_ Buffer text = {0};

    buffer_printf(&text, "x-unit: &unit\n  probes:\n");
    for (int i = 0; i < 100; i++)
        buffer_printf(&text, "    p%d: {tcp: h:1}\n", i);
    buffer_printf(&text, "units:\n%s", _i ? "  more: {probes: {p: {tcp: h:1}}}\n" : "");
    for (int i = 0; i < 1000; i++)
        buffer_printf(&text, "  u%d: *unit\n", i);
    assert_verdict(&text, _i, "100,000");
}

TEST(aliases_cannot_multiply_without_end)
{
    _cleanup_buffer_ Buffer text = {0};

    buffer_printf(&text, "x-0: &a laugh\n");
    for (int i = 1; i < 30; i++)
        buffer_printf(&text, "x-%d: &a [*a, *a, *a, *a, *a, *a, *a, *a, *a]\n", i);
    assert_verdict(&text, true, "aliases expanded");
}

TEST_LOOP(the_length_of_an_id, 2)
{
    _cleanup_buffer_ Buffer text = {0};

    buffer_printf(&text, "units: {%0*d: {systemd: a}}", 128 + _i, 0);
    assert_verdict(&text, _i, "128 bytes");
}

TEST_LOOP(a_long_chain_needs_no_stack, 2)
{
    _cleanup_buffer_ Buffer text = {0};

    buffer_printf(&text, "units:\n  u50000: {systemd: a, requires: [%s]}\n", _i ? "u0" : "");
    for (int i = 0; i < 50000; i++)
        buffer_printf(&text, "  u%d: {systemd: a, requires: u%d}\n", i, i + 1);
    assert_verdict(&text, _i, "u7 -> (49993 more) -> u0");
}

TEST_LOOP(a_graph_is_refused_exactly_when_it_has_a_cycle, 60)
{
    enum {
        UNITS = 9
    };
    _cleanup_buffer_ Buffer text = {0};
    bool reaches[UNITS][UNITS], cyclic = false;
    Random random = {_i};

    buffer_printf(&text, "units:\n");
    for (int from = 0; from < UNITS; from++) {
        buffer_printf(&text, "  u%d:\n    systemd: a\n    requires:\n", from);
        for (int to = 0; to < UNITS; to++)
            if ((reaches[from][to] = random_chance(&random, to > from ? 30 : 3)))
                buffer_printf(&text, "      - u%d\n", to);
    }
    for (int via = 0; via < UNITS; via++)
        for (int from = 0; from < UNITS; from++)
            for (int to = 0; to < UNITS; to++)
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
    for (int i = 0; i < UNITS; i++)
        cyclic |= reaches[i][i];
    assert_verdict(&text, cyclic, "cycle");
}

static const char sample[] =
    "x-p: &p {timeout: 1s, fail_after: 3/5, per: 2s}\n"
    "units:\n"
    "  a:\n"
    "    systemd: a\n"
    "    desired: {device: {subsystem: usb}}\n"
    "    suspects: {service:external:x: 0.8}\n"
    "    repair: [reload, {command: [env, a]}]\n"
    "    budget: {repairs: 2}\n"
    "    probes:\n"
    "      h: {<<: *p, http: 'http://u:p%41@[::1]:1/', status: [2xx], json: {/a: [1]},\n"
    "          method: HEAD, headers: {A: b}, establishes: service:external:x}\n"
    "      t: {tcp: h:1, dialog: [{send: a}, {expect: b}], stale_after: 9s}\n"
    "      c: {command: env, side_effects: disk, role: diagnostic, per: on-demand}\n"
    "---\n"
    "units: {service:external:x: {probes: {d: {dbus: a.b, bus: system, method: M}}}}\n";

static const char sample_settings[] =
    "notify: [{command: [env]}, {webhook: http://h, headers: {A: b}}]\n"
    "maintenance: [{days: [mon-fri], start: '1:00', duration: 1h, units: [a]}]\n"
    "gc: [{command: env}]\n"
    "sandbox: {user: me}\n"
    "generations: {backend: nix, build: env}\n";

static char *damage(Random *random, const char *text)
{
    static const char *const pieces[] = {"",       "~",  "[]", "{}", "[[a]]",
                                         "{a: b}", "*p", "''", "<<", "0"};
    size_t at = random_below(random, strlen(text));

    /* Mostly a whole word is replaced, which leaves the YAML well formed. */
    while (at > 0 && !strchr(" {[", text[at - 1]) && !random_chance(random, 3))
        at--;
    return xasprintf("%.*s%s%s", (int)at, text, pieces[random_below(random, ELEMENTSOF(pieces))],
                     text + at +
                         strcspn(text + at, random_chance(random, 50) ? ",}]\n" : ":,}]\n"));
}

TEST_LOOP(damaged_files_load_or_are_refused_with_a_place, 10)
{
    Random random = {_i};

    config_free(must_config(sample_settings, sample));
    for (int round = 0; round < 100; round++) {
        _cleanup_free_ char *settings = damage(&random, sample_settings);
        _cleanup_free_ char *manifest = damage(&random, sample);
        _cleanup_config_ Config *config = try_config(settings, manifest);

        ck_assert(config || strstr(last_mistakes(), ".yaml:"));
        ck_assert(!strstr(last_mistakes(), ":0:") && !strstr(last_mistakes(), "(null)"));
    }
}
