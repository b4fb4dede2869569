/* tests/fixtures/format-1 was written by the first release. Every build must open it as it is. */
#include "base/text.h"
#include "core/model/state.h"
#include "core/store/kinds.h"
#include "core/store/store.h"
#include "tests/test.h"

TEST(opens_the_first_format)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(state_done) State state = {0};
    _cleanup_(places_done) Places places;

    places_init(&places, test_source_path("tests/fixtures/format-1"));
    ck_assert_msg(store_load(&places, &state, &image) == 0, "%s", image.problem);
    _cleanup_free_ char *head = text_hex(image.head.hash, JOURNAL_HASH_SIZE);
    ck_assert(image.base.seq == 28 && state.seq == 31);
    ck_assert_str_eq(head, "26ca36b2d970c8f3cc3281044daa7f286d725c7b55ed330695a6962e666b380a");

    const UnitState *web = state_unit(&state, "service:web");
    ck_assert(web->incident->gave_up && web->incident->repairs == 1 && web->charges.n == 1);
    ck_assert_str_eq(state_unit(&state, "service:db")->override->reason, "migration");
    ck_assert_ptr_null(state_hold(&state, "service:cache"));
    ck_assert_str_eq(state_hold(&state, NULL)->reason, "audit");
}

TEST(reads_every_kind_that_the_first_format_began_with)
{
    _cleanup_free_ char *export = kinds_export();
    _cleanup_strv_ char **read = strv_split(export, " \n"), **original = kinds_original();

    STRV_FOREACH(word, original)
        ck_assert_msg(strv_contains(read, *word), "this build no longer reads %s", *word);
}
