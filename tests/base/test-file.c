/* Replacing a file: the new text takes the name only once it is on the disk. */
#include <seccomp.h>

#include "base/alloc.h"
#include "base/file.h"
#include "tests/test.h"

TEST(a_failed_sync_leaves_the_old_text)
{
    _cleanup_free_ char *path = xasprintf("%s/file", test_directory());
    _cleanup_(buffer_done) Buffer text = {0};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    ck_assert_int_eq(file_replace(path, "old", 3, 0600, true), 0);
    ck_assert_int_eq(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EIO), SCMP_SYS(fsync), 0), 0);
    ck_assert_int_eq(seccomp_load(filter), 0);
    seccomp_release(filter);

    ck_assert_int_eq(file_replace(path, "new", 3, 0600, true), -EIO);
    ck_assert_int_eq(file_read(path, 16, &text), 0);
    ck_assert_str_eq(text.data, "old");
}
