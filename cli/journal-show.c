/* planarian journal show, verify and kinds: these only read, and need no daemon. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/journal.h"
#include "cli/render.h"
#include "core/store/describe.h"
#include "core/store/replay.h"
#include "core/store/store.h"

typedef struct Show {
    const Invocation *invocation;
    RecordFilter filter;
    bool checkpoint;
    uint64_t seq; /* The last one that was looked at. */
    char *problem;
} Show;

static int show_entry(const JournalEntry *entry, void *userdata)
{
    Show *show = userdata;
    Record record = {0};

    if (entry->in_checkpoint != show->checkpoint || (!show->checkpoint && entry->seq <= show->seq))
        return 0;
    show->seq = entry->seq;

    int known = replay_decode(entry, &record, &show->problem);
    if (known < 0 || !record_filter_matches(&show->filter, &record))
        return MIN(known, 0);

    record.seq = entry->seq;
    _cleanup_(json_decrefp) json_t *object =
        known ? record_to_json(&record)
              : json_pack("{s:I, s:s, s:s, s:i}", "seq", (json_int_t)entry->seq, "kind", "Unknown",
                          "class", "informational", "number", entry->kind);
    json_object_set_new(object, "offset", json_integer(entry->offset));
    json_object_set_new(object, "length", json_integer(entry->length));

    if (show->invocation->json) {
        json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
    } else {
        render_record(object, true);
    }
    return 0;
}

static int load(const Invocation *invocation, JournalImage *image)
{
    _cleanup_(state_done) State state = {0};

    journal_image_done(image);
    return store_load(&invocation->places, &state, image);
}

/* Even a damaged journal is shown, as far as it goes. */
static int show_image(Show *show, const JournalImage *image, int read_result)
{
    int r =
        read_result == 0 || read_result == -EBADMSG ? journal_visit(image, show_entry, show) : 0;

    fflush(stdout);
    return read_result < 0 ? read_result : r;
}

static int follow(Show *show, JournalImage *image)
{
    _cleanup_(journal_io_freep) JournalIo *io = NULL;
    _cleanup_close_ int changes = inotify_init1(IN_CLOEXEC);
    const char *path = show->invocation->places.journal;
    char events[4096];

    if (changes < 0 || inotify_add_watch(changes, path, IN_MODIFY | IN_MOVE | IN_DELETE) < 0)
        return -errno;

    int r = journal_io_new(path, &io);
    while (r == 0 && !ferror(stdout)) {
        r = journal_read_more(io, image);
        if (r < 0)
            r = load(show->invocation, image);
        if (r == 0 && image->base.seq > show->seq) {
            render_error("Records %" PRIu64 " to %" PRIu64 " went straight into a checkpoint.",
                         show->seq + 1, image->base.seq);
            show->seq = image->base.seq;
        }
        r = show_image(show, image, r);
        if (r == 0 && TEMP_FAILURE_RETRY(read(changes, events, sizeof events)) < 0)
            r = -errno;
    }
    return r;
}

static RecordKind kind_named(const char *name)
{
    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++)
        if (record_kind_info(kind) && strcasecmp(record_kind_info(kind)->name, name) == 0)
            return kind;
    return 0;
}

static ExitStatus run_show(const Invocation *invocation)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    const char *kind = option_value(invocation, "kind");
    _cleanup_free_ char *unit = recorded_unit_name(invocation, option_value(invocation, "unit"));
    bool following = option_value(invocation, "follow");
    Show show = {
        .invocation = invocation,
        .filter = {unit, kind ? kind_named(kind) : 0},
        .checkpoint = option_value(invocation, "checkpoint"),
    };

    if (!option_times(invocation, &show.filter))
        return EXIT_USAGE;
    if (kind && !show.filter.kind)
        return command_fail(invocation, EXIT_USAGE,
                            "No record kind is called \"%s\"; 'planarian journal kinds' lists them",
                            kind);
    if (following && show.checkpoint)
        return command_fail(invocation, EXIT_USAGE, "A checkpoint cannot be followed");

    int r = show_image(&show, &image, load(invocation, &image));
    show.seq = image.head.seq;
    if (r == 0 && following)
        r = follow(&show, &image);

    /* Every line of the output is a record, so the reason goes to standard error alone. */
    _cleanup_free_ char *problem = show.problem;
    Invocation plain = *invocation;
    plain.json = false;
    return journal_report(&plain, r, image.problem ?: problem);
}

const Command command_journal_show = {
    .name = "journal show",
    .summary = "Print the journal's records since the last checkpoint",
    .details = "With --json each record is one object on a line.",
    .group = GROUP_RECORDS,
    .options = OPTIONS({"unit", "UNIT", "Only this unit's"}, {"kind", "KIND", "Only this kind"},
                       TIME_OPTIONS, {"follow", NULL, "Go on printing records as they are written"},
                       {"checkpoint", NULL, "Print the checkpoint's entries instead"}),
    .run = run_show,
};

static ExitStatus run_verify(const Invocation *invocation)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    int r = load(invocation, &image);

    if (r < 0 && (!invocation->json || (r != -EBADMSG && r != -ENOENT)))
        return journal_report(invocation, r, image.problem);

    _cleanup_free_ char *head = text_hex(image.head.hash, JOURNAL_HASH_SIZE);
    uint64_t records = image.head.seq - image.base.seq;
    if (invocation->json) {
        _cleanup_(json_decrefp) json_t *result =
            json_pack("{s:s, s:I, s:s?, s:I, s:I, s:I, s:I, s:b, s:s*}", "result",
                      r == 0         ? "ok"
                      : r == -ENOENT ? "absent"
                                     : "integrity",
                      "records", (json_int_t)records, "head", r == -ENOENT ? NULL : head, "seq",
                      (json_int_t)image.head.seq, "checkpoint_seq", (json_int_t)image.base.seq,
                      "used", (json_int_t)image.used, "size", (json_int_t)image.size, "torn_tail",
                      image.torn, "problem", image.problem);
        render_json(result);
        return r == 0 ? EXIT_OK : r == -ENOENT ? EXIT_NO_JOURNAL : EXIT_INTEGRITY;
    }

    render_text(STYLE_GOOD, "The journal is sound");
    render_line(STYLE_PLAIN, ": %" PRIu64 " record%s since the checkpoint, %s of %s used.", records,
                records == 1 ? "" : "s", FORMAT_SIZE(image.used), FORMAT_SIZE(image.size));
    render_line(STYLE_PLAIN, "Head: %" PRIu64 " %s", image.head.seq, head);
    if (image.torn)
        render_line(STYLE_FAINT, "An unfinished write follows it, and is ignored.");
    return EXIT_OK;
}

const Command command_journal_verify = {
    .name = "journal verify",
    .summary = "Check the checkpoint, every record and the hash chain",
    .details = "Exits with 65 on an Integrity failure, and 66 if there is no journal.",
    .group = GROUP_RECORDS,
    .run = run_verify,
};

static ExitStatus run_kinds(const Invocation *invocation)
{
    if (!invocation->json) {
        _cleanup_free_ char *text = kinds_export();
        fputs(text, stdout);
        return EXIT_OK;
    }

    json_t *kinds = json_array();
    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++) {
        const RecordKindInfo *info = record_kind_info(kind);
        if (!info)
            continue;
        _cleanup_strv_ char **fields = strv_split(info->decisive_fields, " ");
        json_array_append_new(kinds,
                              json_pack("{s:s, s:i, s:s, s:o}", "kind", info->name, "number", kind,
                                        "class", info->decisive ? "decisive" : "informational",
                                        "decisive_fields", json_strv(fields)));
    }

    _cleanup_(json_decrefp) json_t *result =
        json_pack("{s:i, s:o}", "format", JOURNAL_FORMAT, "kinds", kinds);
    render_json(result);
    return EXIT_OK;
}

const Command command_journal_kinds = {
    .name = "journal kinds",
    .summary = "List the record kinds and decisive fields that this build reads",
    .details = "The same list is installed as share/planarian/journalKinds.",
    .group = GROUP_RECORDS,
    .run = run_kinds,
};
