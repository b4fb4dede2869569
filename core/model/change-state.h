/* core/model/change-state.h: the part of the journaled state that is about system changes. */
#pragma once
#include "core/model/record.h"

typedef struct ChangeState {
    uint64_t security_floor;
} ChangeState;

typedef void (*RecordVisitor)(const Record *record, void *userdata);

/* As state_apply(). It also sees each Withdrawal that names no hold. */
int change_state_apply(ChangeState *changes, const Record *record);
void change_state_snapshot(const ChangeState *changes, RecordVisitor emit, void *userdata);
void change_state_done(ChangeState *changes);

/* Why nothing may change unasked, as a clause for people; NULL unless the interlock is set. */
const char *change_state_interlock(const ChangeState *changes);

/* Whether a change is being activated, checked or reverted, which repairs would only confuse. */
bool change_state_pauses_repairs(const ChangeState *changes);
