#include "core/manifest/window.h"
#include "tests/test.h"

#define EVERY_DAY 0x7f
#define SATURDAY 0x40
#define SUNDAY 0x01

static usec_t utc(const char *text)
{
    struct tm calendar = {0};

    ck_assert(strptime(text, "%F %R", &calendar));
    return timegm(&calendar) * USEC_PER_SEC;
}

/* Berlin's clocks went forward at 01:00 UTC on 30 March 2025, and back on 26 October. */
static const struct {
    const char *name;
    unsigned weekdays, start_minute, hours;
    const char *opens, *closes;
} rows[] = {
    {"in winter", SATURDAY, 19 * 60 + 40, 11, "2025-03-22 18:40", "2025-03-23 05:40"},
    {"into summer", SATURDAY, 19 * 60 + 40, 11, "2025-03-29 18:40", "2025-03-30 05:40"},
    {"into winter", SATURDAY, 19 * 60 + 40, 11, "2025-10-25 17:40", "2025-10-26 04:40"},
    {"a skipped start", SUNDAY, 2 * 60 + 30, 1, "2025-03-30 01:30", "2025-03-30 02:30"},
    {"just after the gap", SUNDAY, 3 * 60, 1, "2025-03-30 01:00", "2025-03-30 02:00"},
    {"a repeated start", SUNDAY, 2 * 60 + 30, 1, "2025-10-26 00:30", "2025-10-26 01:30"},
    {"the day before in UTC", SUNDAY, 30, 1, "2025-07-05 22:30", "2025-07-05 23:30"},
    {"two that join", SATURDAY | SUNDAY, 0, 24, "2025-01-03 23:00", "2025-01-05 23:00"},
};

TEST_LOOP(opens_and_closes_on_time, ELEMENTSOF(rows))
{
    MaintenanceWindow window = {rows[_i].weekdays, rows[_i].start_minute,
                                rows[_i].hours * USEC_PER_HOUR, "Europe/Berlin"};
    usec_t opens = utc(rows[_i].opens), closes = utc(rows[_i].closes), change;

    ck_assert_msg(!window_is_open(&window, opens - 1, &change) && change == opens, "%s",
                  rows[_i].name);
    ck_assert_msg(window_is_open(&window, opens, &change) && change == closes, "%s", rows[_i].name);
    ck_assert(window_is_open(&window, closes - 1, NULL));
    ck_assert(!window_is_open(&window, closes, &change) && change > closes + 4 * USEC_PER_DAY);
}

TEST(the_zone_of_the_process_is_the_default_and_is_kept)
{
    MaintenanceWindow local = {EVERY_DAY, 9 * 60, USEC_PER_HOUR}, elsewhere = local;

    elsewhere.time_zone = "America/New_York";
    setenv("TZ", "Asia/Tokyo", true);
    ck_assert(window_is_open(&elsewhere, utc("2025-01-01 14:30"), NULL));
    ck_assert(window_is_open(&local, utc("2025-01-01 00:30"), NULL));
    ck_assert_str_eq(getenv("TZ"), "Asia/Tokyo");
}

TEST_LOOP(the_answer_holds_until_the_change_it_names, 20)
{
    static char *const zones[] = {"Europe/Berlin", "Australia/Lord_Howe", "America/Santiago",
                                  "Pacific/Kiritimati"};
    Random random = {_i};
    MaintenanceWindow window = {
        1 + random_below(&random, EVERY_DAY), random_below(&random, 24 * 60),
        (1 + random_below(&random, 22 * 60)) * USEC_PER_MINUTE, zones[_i % ELEMENTSOF(zones)]};
    bool was_open = false;

    for (usec_t now = utc("2025-03-01 00:00"), start = now, change; now < utc("2025-05-01 00:00");
         now = change) {
        bool open = window_is_open(&window, now, &change);

        ck_assert(change > now && (now == start || open != was_open));
        ck_assert(now == start || !open || change - now == window.duration);
        ck_assert(window_is_open(&window, now + random_below(&random, change - now), NULL) == open);
        was_open = open;
    }
}
