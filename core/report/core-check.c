#include "core/report/core-check.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "core/digest.h"
#include "core/report/signature.h"

static char *find_problem(const char *executable, const char *key_path, const char *signature_path,
                          char **ret_sha256)
{
    _cleanup_(buffer_done) Buffer program = {0}, signature = {0};
    _cleanup_key_ EVP_PKEY *key = NULL;

    int r = file_read(executable, GIB, &program);
    if (r < 0)
        return xasprintf("cannot read planariad's executable: %s", strerror(-r));
    *ret_sha256 = digest_hex(buffer_text(&program), program.size);

    r = key_read_public(key_path, &key);
    if (r < 0)
        return xasprintf("cannot use the signing key %s: %s", key_path, key_strerror(r));
    r = file_read(signature_path, KIB, &signature);
    if (r < 0)
        return xasprintf("cannot read the signature %s: %s", signature_path, strerror(-r));
    if (!signature_holds(key, program.data, program.size, signature.data, signature.size))
        return xasprintf("planariad does not match its signature %s; install the package again",
                         signature_path);
    return NULL;
}

CoreCheck core_check(const char *executable, const char *key, const char *signature)
{
    CoreCheck check = {.configured = key};

    if (check.configured)
        check.problem = find_problem(executable, key, signature, &check.sha256);
    return check;
}

void core_check_done(CoreCheck *check)
{
    free(check->sha256);
    free(check->problem);
}
