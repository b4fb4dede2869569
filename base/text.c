#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

#include "base/alloc.h"
#include "base/buffer.h"

static locale_t utf8;

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static bool is_printable(wchar_t c)
{
    /* The C library counts these as printable, but they reorder the text around them. */
    bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

    return iswprint(c) && !reorders;
}

/* The length of the acceptable character at text, or 0. */
static size_t accept(const char *text, size_t size, bool printable_only)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unsigned char first = *text;
    mbstate_t state = {0};
    wchar_t c;

    if (first < 0x80)
        return printable_only ? first >= ' ' && first != 0x7f : first != 0;

    pthread_once(&once, load_utf8);
    locale_t previous = uselocale(utf8);
    size_t length = mbrtowc(&c, text, size, &state);
    bool good = length <= 4 && c <= 0x10ffff && (!printable_only || is_printable(c));
    uselocale(previous);
    return good ? length : 0;
}

static char *convert(const char *text, size_t size, bool escape)
{
    Buffer out = {0};

    while (size > 0) {
        size_t run = 0;

        for (size_t n; run < size && (n = accept(text + run, size - run, escape)) > 0;)
            run += n;
        buffer_append(&out, text, run);
        if (run == size)
            break;
        if (escape)
            buffer_printf(&out, "\\x%02x", (unsigned char)text[run]);
        else
            buffer_append(&out, "\uFFFD", strlen("\uFFFD"));
        text += run + 1;
        size -= run + 1;
    }
    return buffer_take(&out);
}

char *text_from_bytes(const void *data, size_t size)
{
    return convert(data, size, false);
}

char *text_escape(const char *text)
{
    return convert(text, strlen(text), true);
}

char *text_hex(const void *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = data;
    char *text = new0(char, 2 * size + 1);

    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 15];
    }
    return text;
}

const char *text_skip_bom(const char *text)
{
    return startswith(text, "\xef\xbb\xbf") ?: text;
}

char *text_percent_decode(const char *text, size_t size)
{
    char *decoded = new0(char, size + 1), *out = decoded;

    for (const char *end = text + size; text < end; out++)
        if (end - text >= 3 && *text == '%' && isxdigit((unsigned char)text[1]) &&
            isxdigit((unsigned char)text[2])) {
            *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 3;
        } else {
            *out = *text++;
        }
    return decoded;
}
