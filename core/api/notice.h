/* core/api/notice.h: a notice as its receiver gets it. */
#pragma once
#include "core/model/state.h"

/* One line of JSON, which the caller frees. */
char *notice_to_json(const Notice *notice);
