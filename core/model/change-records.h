/* core/model/change-records.h: the rows of record.h's tables for system changes, from 100 up. */
#pragma once

#define CHANGE_RECORD_FIELDS(X)
#define CHANGE_RECORD_KINDS(X)
