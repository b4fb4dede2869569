#include "core/model/change-state.h"

int change_state_apply(ChangeState *changes, const Record *record)
{
    return -EBADMSG;
}

void change_state_snapshot(const ChangeState *changes, RecordVisitor emit, void *userdata)
{
}

void change_state_done(ChangeState *changes)
{
}

const char *change_state_interlock(const ChangeState *changes)
{
    return NULL;
}

bool change_state_pauses_repairs(const ChangeState *changes)
{
    return false;
}
