#include "core/store/history.h"

#include "core/store/describe.h"
#include "core/store/replay.h"
#include "core/store/store.h"

static bool names(const char *name, const char *id)
{
    const char *rest = id ? startswith(id, name) : NULL;

    return rest && (!*rest || *rest == '@');
}

bool record_filter_matches(const RecordFilter *filter, const Record *record)
{
    const char *service = record->unit ? startswith(record->unit, "service:") : NULL;

    return (!filter->unit || names(filter->unit, record->unit) || names(filter->unit, service)) &&
           (!filter->kind || record->kind == filter->kind) && record->time >= filter->since &&
           (!filter->until || record->time <= filter->until);
}

typedef struct Collection {
    const RecordFilter *filter;
    size_t seen, skip;
    json_t *records; /* NULL while counting. */
} Collection;

static int collect(const JournalEntry *entry, void *userdata)
{
    Collection *collection = userdata;
    _cleanup_free_ char *problem = NULL;
    Record record;
    int r = entry->in_checkpoint ? 0 : replay_decode(entry, &record, &problem);

    if (r <= 0 || record_is_bookkeeping(record.kind) ||
        !record_filter_matches(collection->filter, &record))
        return MIN(r, 0);
    if (collection->seen++ >= collection->skip && collection->records)
        json_array_append_new(collection->records, record_to_json(&record));
    return 0;
}

int history_read(const Places *places, const RecordFilter *filter, size_t n, json_t **ret)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(state_done) State state = {0};
    Collection counted = {filter};
    int r = store_load(places, &state, &image);

    if (r < 0 && r != -EBADMSG)
        return r;

    journal_visit(&image, collect, &counted);
    Collection kept = {filter, .skip = counted.seen - MIN(n, counted.seen), json_array()};
    journal_visit(&image, collect, &kept);
    *ret = json_pack("{s:o, s:I, s:I, s:s*}", "records", kept.records, "omitted",
                     (json_int_t)kept.skip, "checkpoint_seq", (json_int_t)image.base.seq, "problem",
                     image.problem);
    return r;
}
