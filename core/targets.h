/* core/targets.h: the targets of incidents that are about no unit. A target has one incident at a
 * time, so no unit may have one of these for its id. */
#pragma once

#define JOURNAL_TARGET "journal"
#define STORAGE_TARGET "storage:generations"
/* Findings of the boot report. */
#define CORE_TARGET "core"
#define CLOSURE_TARGET "closure"
#define TEST_BUILD_TARGET "test-build"

#define OWN_TARGETS JOURNAL_TARGET, STORAGE_TARGET, CORE_TARGET, CLOSURE_TARGET, TEST_BUILD_TARGET
