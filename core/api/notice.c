#include "core/api/notice.h"

#include <sys/utsname.h>

#include "base/json.h"

char *notice_to_json(const Notice *notice)
{
    struct utsname machine;

    uname(&machine);
    _cleanup_(json_decrefp) json_t *json =
        json_pack("{s:o, s:o?, s:o, s:o, s:I, s:s, s:o}", "event", json_text(notice->event),
                  "incident", notice->incident ? json_integer((json_int_t)notice->incident) : NULL,
                  "target", json_text(notice->target), "summary", json_text(notice->summary), "id",
                  (json_int_t)notice->id, "time", FORMAT_TIMESTAMP(notice->time), "host",
                  json_text(machine.nodename));
    _cleanup_free_ char *text = json_dumps(json, JSON_COMPACT);
    return xasprintf("%s\n", text);
}
