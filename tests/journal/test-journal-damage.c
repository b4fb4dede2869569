/* What is a torn tail, what is an Integrity failure, and what can be saved from one. */
#include <isa-l/crc.h>

#include "tests/journal/ledger.h"

/* A checkpoint of 3 records, then writes of 3, 1 and 3, over the remains of older records. */
static Ledger ledger_with_history(void)
{
    Ledger ledger = ledger_new(5);

    for (int i = 0; i < 3; i++)
        ledger_write(&ledger, 1, 24);
    ck_assert_int_eq(ledger_compact(&ledger), 0);
    ledger_write(&ledger, 3, 24);
    ledger_write(&ledger, 1, 24);
    ledger_write(&ledger, 3, 24);
    return ledger;
}

static char *bytes_of(Ledger *ledger, const char *name)
{
    return fake_disk_platter(ledger->disk, name)->data;
}

static int verdict(Ledger *ledger, uint64_t seq_min)
{
    fake_disk_power_cut(ledger->disk);
    return ledger_verify(ledger, seq_min);
}

static void put_crc(char *to, char *from, size_t size)
{
    uint32_t crc = htole32(~crc32_iscsi((unsigned char *)from, (int)size, ~0u));

    memcpy(to, &crc, sizeof crc);
}

/* Records 4 to 7, plainly and with the CRC recomputed. */
TEST_LOOP(any_flipped_bit_before_the_final_write_is_damage, 8)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    JournalEntry record = ledger_locate(&ledger, 4 + _i / 2);
    char *frame = bytes_of(&ledger, "journal") + record.offset;
    _cleanup_free_ char *original = xmemdup(frame, record.length);
    bool forged = _i % 2;

    for (size_t bit = forged ? 32 : 0; bit < record.length * 8; bit++) {
        uint32_t size;

        frame[bit / 8] ^= 1 << bit % 8;
        memcpy(&size, frame + 16, sizeof size);
        if (forged)
            put_crc(frame, frame + 4, 60 + MIN(le32toh(size), 100000));
        ck_assert_msg(verdict(&ledger, 0) == -EBADMSG, "bit %zu", bit);
        memcpy(frame, original, record.length);
    }
    ck_assert_int_eq(verdict(&ledger, 10), 0);
}

static const struct {
    const char *file;
    size_t start, dense, end; /* Every bit up to dense, then a sample of the zeros. */
} regions[] = {
    {"checkpoint", 0, 380, 128 << 10},
    {"journal", 0, 24, 4096},
    {"journal", 4096, 4096 + 48, 8192},
};

TEST_LOOP(any_flipped_bit_in_a_block_is_damage, ELEMENTSOF(regions))
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    char *bytes = bytes_of(&ledger, regions[_i].file);

    for (size_t bit = regions[_i].start * 8; bit < regions[_i].end * 8;
         bit += bit < regions[_i].dense * 8 ? 1 : 4093) {
        bytes[bit / 8] ^= 1 << bit % 8;
        ck_assert_msg(verdict(&ledger, 0) == -EBADMSG, "bit %zu", bit);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    ck_assert_int_eq(verdict(&ledger, 10), 0);
}

TEST(a_forged_or_stale_checkpoint_is_damage)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    uint64_t length;

    ck_assert_int_eq(ledger_compact(&ledger), 0);
    char *checkpoint = bytes_of(&ledger, "checkpoint");
    memcpy(&length, checkpoint + 16, sizeof length);
    checkpoint[32] ^= 1;
    put_crc(checkpoint + 8, checkpoint + 12, le64toh(length) - 12);
    ck_assert_int_eq(verdict(&ledger, 0), -EBADMSG);

    ledger.io->exchange(ledger.io, "checkpoint.spare", "checkpoint");
    ck_assert_int_eq(ledger_verify(&ledger, 0), -EBADMSG);
}

TEST_LOOP(a_missing_or_short_file_is_never_absence, 6)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    const char *name = _i % 2 ? "journal" : "checkpoint";

    if (_i < 2)
        ck_assert(ledger.io->unlink(ledger.io, name) == 0 && !ledger.io->sync_directory(ledger.io));
    else
        buffer_truncate(fake_disk_platter(ledger.disk, name), _i < 4 ? 0 : _i == 4 ? 100 : 12288);
    ck_assert_int_eq(verdict(&ledger, 0), -EBADMSG);
    ck_assert(_i == 4 || journal_check(ledger.journal) == -EBADMSG);
}

TEST(a_hole_of_any_size_is_damage)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(1);

    ledger.size = 4 << 20;
    ledger_reopen(&ledger);
    for (int i = 0; i < 700; i++)
        ledger_write(&ledger, 1, 50);
    memset(bytes_of(&ledger, "journal") + 8192, 0, 699 * 4096);
    ck_assert_int_eq(verdict(&ledger, 0), -EBADMSG);
}

/* Behind the tear lie zeros, an older record, or bytes that read as a huge length. */
TEST_LOOP(a_final_write_torn_at_any_byte_keeps_the_records_before, 3)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    JournalEntry last[] = {ledger_locate(&ledger, 8), ledger_locate(&ledger, 9),
                           ledger_locate(&ledger, 10)};
    char *page = bytes_of(&ledger, "journal") + last[0].offset;
    char behind[4096];

    memset(behind, _i == 0 ? 0 : 0xff, sizeof behind);
    if (_i == 1) {
        _cleanup_ledger_ Ledger other = ledger_with_history();
        memcpy(behind, bytes_of(&other, "journal") + 8192, sizeof behind);
    }
    for (size_t cut = last[2].offset + last[2].length - last[0].offset; cut-- > 0;) {
        uint64_t whole = 7;

        for (size_t i = 0; i < ELEMENTSOF(last); i++)
            whole += last[i].offset + last[i].length <= last[0].offset + cut;
        memcpy(page + cut, behind + cut, sizeof behind - cut);
        ck_assert_msg(verdict(&ledger, whole) == 0, "cut at %zu", cut);
    }
}

TEST(a_witnessed_head_reveals_zeroed_records)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    _cleanup_(journal_image_done) JournalImage image = {0};
    JournalHead early = journal_usage(ledger.journal).head;
    uint8_t hash[JOURNAL_HASH_SIZE];

    ledger_write(&ledger, 2, 24);
    ledger_write(&ledger, 3, 24);
    JournalHead late = journal_usage(ledger.journal).head;
    memset(bytes_of(&ledger, "journal") + ledger_locate(&ledger, 13).offset, 0, 4096);
    fake_disk_power_cut(ledger.disk);

    ck_assert_int_eq(journal_read(ledger.io, &image), 0);
    ck_assert_int_eq(journal_hash_at(&image, late.seq, hash), -ERANGE);
    ck_assert_int_eq(journal_hash_at(&image, 2, hash), -ESTALE);
    ck_assert_int_eq(journal_hash_at(&image, early.seq, hash), 0);
    ck_assert_mem_eq(hash, early.hash, sizeof hash);
    ck_assert_int_eq(journal_hash_at(&image, 3, hash), 0);
    ck_assert_mem_eq(hash, image.base.hash, sizeof hash);

    JournalHead recent[20];
    ck_assert_uint_eq(journal_recent_heads(&image, recent, 20), 10);
    ck_assert_uint_eq(journal_recent_heads(&image, recent, 3), 3);
    ck_assert_mem_eq(&recent[0], &early, sizeof early);
    ck_assert_mem_eq(&recent[2], &image.head, sizeof early);
}

static int list(const JournalEntry *entry, void *userdata)
{
    if (entry->in_checkpoint)
        buffer_printf(userdata, "c%u ", entry->kind);
    else
        buffer_printf(userdata, "%u ", (unsigned)entry->seq);
    return 0;
}

static void assert_salvage(Ledger *ledger, const char *saved_wanted, const char *lost_wanted)
{
    _cleanup_(buffer_done) Buffer saved = {0};
    _cleanup_strv_ char **lost = NULL;
    uint64_t seq;

    ck_assert_int_eq(journal_salvage(ledger->io, list, &saved, &lost, &seq), 0);
    _cleanup_free_ char *losses = strv_join(lost, "; ");
    ck_assert_str_eq(buffer_text(&saved), saved_wanted);
    ck_assert_str_eq(losses, lost_wanted);
    ck_assert_uint_eq(seq, 10);
}

static const struct {
    const char *file;
    uint64_t seq; /* If set, the offset is within that record. */
    size_t offset;
    bool forged;
    const char *saved, *lost;
} salvages[] = {
    {"journal", 5, 20, false, "c1 c2 c3 4 6 7 8 9 10 ", "record 5"},
    {"journal", 5, 20, true, "c1 c2 c3 4 6 7 8 9 10 ", "record 5, which the hash chain disowns"},
    {"journal", 0, 3, false, "c1 c2 c3 4 5 6 7 8 9 10 ", ""},
    {"journal", 0, 4100, false, "c1 c2 c3 4 5 6 7 8 9 10 ", ""},
    {"checkpoint", 0, 60000, false, "c1 c2 c3 4 5 6 7 8 9 10 ", ""},
    {"checkpoint", 0, 96 + 20, false, "c2 c3 4 5 6 7 8 9 10 ",
     "any of the checkpoint's entries but the 2 that are intact"},
};

TEST_LOOP(salvage_keeps_all_that_verifies, ELEMENTSOF(salvages))
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    JournalEntry record = {0};

    if (salvages[_i].seq > 0)
        record = ledger_locate(&ledger, salvages[_i].seq);
    char *bytes = bytes_of(&ledger, salvages[_i].file) + record.offset;
    bytes[salvages[_i].offset] ^= 0x40;
    if (salvages[_i].forged)
        put_crc(bytes, bytes + 4, record.length - 5);
    ck_assert_int_eq(verdict(&ledger, 0), -EBADMSG);
    assert_salvage(&ledger, salvages[_i].saved, salvages[_i].lost);
}

TEST(salvage_needs_neither_the_mark_nor_the_checkpoint)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();

    memset(bytes_of(&ledger, "journal"), 0, 8192);
    memset(bytes_of(&ledger, "checkpoint"), 0, 4096);
    ck_assert_int_eq(verdict(&ledger, 0), -EBADMSG);
    assert_salvage(&ledger, "4 5 6 7 8 9 10 ",
                   "the checkpoint, with all that was decided before it; records 1 to 3");
}

static int (*sound_read)(JournalIo *io, int handle, void *data, size_t size, uint64_t offset);
static uint64_t bad_sector;

static int read_around_bad_sector(JournalIo *io, int handle, void *data, size_t size,
                                  uint64_t offset)
{
    if (offset <= bad_sector && bad_sector < offset + size)
        return -EIO;
    return sound_read(io, handle, data, size, offset);
}

TEST(an_unreadable_sector_is_an_error_and_costs_only_its_records)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();

    bad_sector = ledger_locate(&ledger, 7).offset;
    sound_read = TAKE(ledger.io->read, read_around_bad_sector);
    ck_assert_int_eq(ledger_verify(&ledger, 0), -EIO);
    assert_salvage(&ledger, "c1 c2 c3 4 5 6 8 9 10 ", "record 7");
}

TEST_LOOP(a_later_format_is_refused_by_name, 2)
{
    _cleanup_ledger_ Ledger ledger = ledger_with_history();
    _cleanup_(journal_image_done) JournalImage image = {0};
    char *block = bytes_of(&ledger, _i ? "checkpoint" : "journal");
    uint64_t length = htole64(4096);

    if (_i)
        memcpy(&length, block + 16, sizeof length);
    block[12]++;
    put_crc(block + 8, block + 12, le64toh(length) - 12);
    fake_disk_power_cut(ledger.disk);
    ck_assert_int_eq(journal_read(ledger.io, &image), -EBADMSG);
    ck_assert_ptr_nonnull(strstr(image.problem, "format"));
}
