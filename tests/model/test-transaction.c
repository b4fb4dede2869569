/* Each row plays a script of events to the transaction model, and names the states it must pass. */
#include "base/strv.h"
#include "core/model/approval.h"
#include "core/model/transaction.h"
#include "tests/test.h"

#define SETTLE (30 * USEC_PER_SEC)

typedef struct Rig {
    State state;
    Sink sink;
    Changer changer;
    ChangeView view;
    Tokens tokens;
    Buffer trace;
    const char *last_state;
    bool silent; /* Probes bring no new evidence. */
    uint64_t level;
    const char *unreadable;
    uint64_t ending;
    unsigned boots;
} Rig;

static const Actor root = {.administrator = true};

static void trace(const Record *record, void *userdata)
{
    Rig *rig = userdata;

    if (record->kind == RECORD_TRANSACTION && record->state != rig->last_state) {
        buffer_printf(&rig->trace, "%s%s", rig->trace.size > 0 ? " " : "", record->state);
        rig->last_state = record->state;
    }
}

static void ignore_probe(const char *unit, usec_t since, void *userdata)
{
}

static void end_agent(uint64_t agent, void *userdata)
{
    ((Rig *)userdata)->ending = agent;
}

static void take_over(Rig *rig, bool watchdog)
{
    rig->changer = (Changer){
        .sink = &rig->sink,
        .times = {USEC_PER_SEC, SETTLE, 5 * USEC_PER_MINUTE, 15 * USEC_PER_SEC, 5 * USEC_PER_MINUTE,
                  10 * USEC_PER_MINUTE},
        .watchdog = watchdog,
        .probe = ignore_probe,
        .end_agent = end_agent,
        .userdata = rig,
    };
    tokens_done(&rig->tokens);
    changer_take_over(&rig->changer, "a crash");
}

static void finish(Rig *rig, StepOutcome outcome)
{
    ck_assert_msg(rig->state.agents.n > 0, "no step is running after: %s",
                  buffer_text(&rig->trace));
    changer_finish_step(&rig->changer, rig->state.agents.items[0].id,
                        &(StepResult){
                            .outcome = outcome,
                            .detail = "as scripted",
                            .facts = {.generation = "/new", .base = "/old", .level = rig->level},
                            .base_level = 5,
                            .unreadable = rig->unreadable,
                        });
}

static void boot_into(Rig *rig, const char *generation)
{
    _cleanup_free_ char *id = xasprintf("boot-%u", ++rig->boots);

    sink_start_clock(&rig->sink, id, USEC_PER_SEC, rig->sink.now.time);
    rig->view.admission_asked = false;
    take_over(rig, false);
    while (rig->state.agents.n > 0)
        finish(rig, STEP_LOST);
    changer_survey(&rig->changer, generation, generation);
}

static char *begin(Rig *rig, bool boot)
{
    uint64_t id;

    return changer_begin(&rig->changer, &rig->view, &root,
                         &(ChangeRequest){.generation = "/new", .site = "{}", .boot = boot}, &id);
}

static void answer(Rig *rig, bool grant)
{
    ck_assert_uint_eq(rig->state.changes.approvals.n, 1);

    uint64_t id = rig->state.changes.approvals.items[0].id;
    _cleanup_free_ char *nonce = xasprintf("nonce-%zu", rig->state.changes.nonces.n);
    const Token *token = approval_token(&rig->sink, &rig->tokens, id, nonce);
    ck_assert_int_eq(grant ? approval_grant(&rig->sink, &rig->tokens, &root, id, token->nonce)
                           : approval_withdraw(&rig->sink, &root, id, NULL),
                     0);
}

static void wake_after_an_hour(Rig *rig)
{
    rig->sink.now.clock += USEC_PER_HOUR;
    rig->view.going_to_sleep = false;
    changer_resumed(&rig->changer);
}

static void act(Rig *rig, const char *word)
{
    static const char *const outcomes[] = {"ok", "fail", "nospace", "killed", "lost"};
    static const char *const healths[] = {"healthy", "doubtful", "sick"};
    UnitHealth *unit = &rig->view.units.items[0];
    int i;

    if ((i = name_lookup(outcomes, ELEMENTSOF(outcomes), word)) >= 0)
        finish(rig, i);
    else if ((i = name_lookup(healths, ELEMENTSOF(healths), word)) >= 0)
        unit->health = i;
    else if (startswith(word, "apply"))
        ck_assert_pstr_eq(begin(rig, streq(word, "apply-boot")), NULL);
    else if (*word == '+')
        rig->sink.now.clock += strtoul(word + 1, NULL, 10) * USEC_PER_SEC;
    else if (streq(word, "crash") || streq(word, "watchdog"))
        take_over(rig, streq(word, "watchdog"));
    else if (startswith(word, "boot/"))
        boot_into(rig, word + strlen("boot"));
    else if (streq(word, "approve") || streq(word, "deny"))
        answer(rig, streq(word, "approve"));
    else if (streq(word, "rollback"))
        ck_assert_pstr_eq(changer_abort(&rig->changer, &root), NULL);
    else if (streq(word, "repair"))
        RECORD(&rig->sink, RECORD_REPAIR_STARTED, .id = 1, .unit = unit->id, .action = "restart");
    else if (streq(word, "finding"))
        sink_raise(&rig->sink, INCIDENT_INTEGRITY, "boot:unit", "undeclared");
    else if (streq(word, "acknowledge"))
        sink_resolve(&rig->sink, &root, "boot:unit", "seen");
    else if (streq(word, "ended"))
        ck_assert_uint_eq(rig->ending, rig->state.agents.items[0].id);
    else if (streq(word, "idle"))
        ck_assert_uint_eq(rig->state.agents.n, 0);
    else if (streq(word, "admit"))
        rig->view.admission_asked = true;
    else if (streq(word, "after-logins"))
        unit->after_logins = true;
    else if (streq(word, "outage") || streq(word, "outage-over"))
        unit->external_cause = streq(word, "outage");
    else if (streq(word, "cut-off"))
        unit->external_cause = unit->cut_off = true;
    else if (streq(word, "suppress"))
        rig->view.units.n = 0;
    else if (streq(word, "doze"))
        rig->view.going_to_sleep = true;
    else if (streq(word, "wake"))
        wake_after_an_hour(rig);
    else if (streq(word, "uninspected") || streq(word, "inspected"))
        rig->view.uninspected = streq(word, "uninspected");
    else if (streq(word, "ready") || streq(word, "unready"))
        rig->view.ready = streq(word, "ready");
    else if (streq(word, "low"))
        rig->view.storage_low = true;
    else if (streq(word, "silent"))
        rig->silent = true;
    else if (streq(word, "insecure"))
        rig->level = 4;
    else if (streq(word, "outdated"))
        rig->unreadable = "Hold";
    else
        ck_abort_msg("unknown word %s", word);
}

static void play(Rig *rig, const char *script)
{
    _cleanup_strv_ char **words = strv_split(script, " ");

    STRV_FOREACH(word, words) {
        rig->sink.now.clock++;
        act(rig, *word);
        if (!rig->silent)
            rig->view.units.items[0].observed_at = USEC_INFINITY;
        else
            rig->view.units.items[0].observed_at =
                MIN(rig->view.units.items[0].observed_at, rig->sink.now.clock - 1);
        changer_advance(&rig->changer, &rig->view);
    }
}

static void rig_init(Rig *rig)
{
    *rig = (Rig){.sink = {&rig->state, .write = trace, .userdata = rig}, .level = 5};
    rig->view.ready = true;
    VECTOR_PUSH(rig->view.units, (UnitHealth){.id = "service:web"});
    boot_into(rig, "/old");
}

static void rig_done(Rig *rig)
{
    state_done(&rig->state);
    tokens_done(&rig->tokens);
    buffer_done(&rig->trace);
    VECTOR_CLEAR(rig->view.units);
}

#define RIG(name)                 \
    _cleanup_(rig_done) Rig name; \
    rig_init(&name)

/* Scripts that reach a state, and the states on the way. */
#define CHECKING "apply ok ok ok "
#define PROMOTED CHECKING "+31 ok "
#define AWAITING "apply-boot ok ok ok "
#define ON_TRIAL AWAITING "boot/new ok "
#define ADMITTED ON_TRIAL "admit ok "
#define BUILT "Prepared Staged Built "
#define CHECKED BUILT "Activating Checking "
#define AWAITED BUILT "AwaitingBoot "
#define REVERTED "Reverting Reverted"

static const struct {
    const char *name, *script, *states;
} rows[] = {
    {"a good change", PROMOTED "ok", CHECKED "Promoted Committed"},
    {"nothing is promoted early", CHECKING "+29 idle", BUILT "Activating Checking"},
    {"a bad change", CHECKING "sick +10 healthy ok", CHECKED REVERTED},
    {"a service gets time to come up", CHECKING "sick +9 healthy +31 ok ok",
     CHECKED "Promoted Committed"},
    {"a blip starts the settling again", CHECKING "+20 doubtful healthy +20 idle +11 ok",
     CHECKED "Promoted"},
    {"doubt does not last for ever", CHECKING "doubtful +331 healthy ok", CHECKED REVERTED},
    {"old evidence proves nothing", "apply ok ok silent ok +31 idle +300", CHECKED "Reverting"},
    {"the last evidence must follow the settling", CHECKING "+1 silent +31 idle",
     BUILT "Activating Checking"},
    {"an old failure is not blamed", "sick " PROMOTED "ok", CHECKED "Promoted Committed"},
    {"nor one that an outage caused", "sick outage " CHECKING "outage-over +31 ok ok",
     CHECKED "Promoted Committed"},
    {"an outage is not blamed", CHECKING "sick outage +31 ok ok", CHECKED "Promoted Committed"},
    {"a lost network is", CHECKING "sick cut-off +10 healthy ok", CHECKED REVERTED},
    {"unless it was lost before", "sick cut-off " PROMOTED "ok", CHECKED "Promoted Committed"},
    {"a suspend is no failure", CHECKING "doze sick +20 doubtful wake +20 healthy +31 ok ok",
     CHECKED "Promoted Committed"},
    {"nor is it time spent healthy", CHECKING "+20 wake +29 idle", BUILT "Activating Checking"},
    {"a unit that is starting is waited for", "doubtful apply ok ok +9 idle healthy ok sick +10",
     CHECKED "Reverting"},
    {"units are probed before Reverted", CHECKING "sick +10 silent healthy ok +5",
     CHECKED "Reverting"},
    {"a sick fallback is reverted to once", CHECKING "sick +10 ok +10 idle", CHECKED REVERTED},
    {"a failed build", "apply ok fail ok idle", "Prepared Staged Rejected"},
    {"a failed activation", "apply ok ok fail ok", BUILT "Activating " REVERTED},
    {"a hung activation", "apply ok ok killed ok", BUILT "Activating " REVERTED},
    {"a failed revert", CHECKING "sick +10 fail idle", CHECKED "Reverting RecoveryFailed"},
    {"a finding blocks promotion", CHECKING "finding ok", CHECKED REVERTED},
    {"a finding blocks activation", "apply ok finding ok ok idle", BUILT "Rejected"},
    {"a rollback under way", "apply ok ok rollback ended killed ok", BUILT "Activating " REVERTED},

    {"no space to stage", "apply nospace", "Prepared Rejected"},
    {"no space to build", "apply ok nospace", "Prepared Staged Rejected"},
    {"no space once built", "apply ok low ok", BUILT "Rejected"},
    {"no space to activate", "apply ok ok nospace ok", BUILT "Activating " REVERTED},
    {"no space to promote", CHECKING "+31 nospace ok", CHECKED REVERTED},
    {"no space to revert", "apply ok ok fail nospace", BUILT "Activating Reverting RecoveryFailed"},
    {"no space in /boot", "apply-boot ok ok nospace ok", BUILT REVERTED},
    {"a revert finishes on a low disk", CHECKING "low sick +10 healthy ok", CHECKED REVERTED},

    {"a crash in Prepared", "apply crash ended killed ok idle", "Prepared Rejected"},
    {"a crash in Staged", "apply ok crash ended killed ok idle", "Prepared Staged Rejected"},
    {"a crash in Built", "silent apply ok ok crash ok idle", BUILT "Rejected"},
    {"a crash in Activating", "apply ok ok crash ended ok ok", BUILT "Activating " REVERTED},
    {"a crash in Checking", CHECKING "crash ok", CHECKED REVERTED},
    {"a crash in Promoted", PROMOTED "crash lost ok", CHECKED "Promoted Committed"},
    {"a revert is adopted", "apply ok ok fail crash ok idle", BUILT "Activating " REVERTED},
    {"a revert waits for the ready target", CHECKING "unready boot/old idle ready ok",
     CHECKED REVERTED},
    {"a revert that resets the machine",
     "apply ok ok fail boot/old boot/old boot/old boot/old idle",
     BUILT "Activating Reverting RecoveryFailed"},
    {"the watchdog reverts", CHECKING "watchdog ok", CHECKED REVERTED},
    {"the watchdog commits", PROMOTED "watchdog ok", CHECKED "Promoted Committed"},

    {"below the floor waits", "insecure apply ok ok +9999 idle", "Prepared Staged Built"},
    {"approved", "insecure apply ok ok approve ok ok", BUILT "Activating Checking"},
    {"an approval covers only what it named", "insecure apply ok ok outdated approve ok idle deny",
     BUILT "Rejected"},
    {"approved twice", "insecure apply ok ok outdated approve ok approve ok ok",
     BUILT "Activating Checking"},
    {"denied", "insecure apply ok ok deny", BUILT "Rejected"},
    {"an old journal format waits", "outdated apply ok ok idle", "Prepared Staged Built"},
    {"a request ends with a crash", "outdated apply ok ok crash", BUILT "Rejected"},
    {"a request gives way", "outdated apply ok ok apply", BUILT "Rejected Prepared"},

    {"a good boot", ADMITTED "+599 idle +1 ok", AWAITED "Promoted Committed"},
    {"waiting survives a crash", AWAITING "crash +9999 idle", BUILT "AwaitingBoot"},
    {"a crash while publishing", "apply-boot ok ok crash killed ok", BUILT REVERTED},
    {"cancelled before the boot", AWAITING "rollback ok", AWAITED REVERTED},
    {"another entry was booted", AWAITING "unready boot/old ok", AWAITED REVERTED},
    {"a failing service", ON_TRIAL "unready sick admit +10 ok", AWAITED REVERTED},
    {"the network is late", ON_TRIAL "doubtful admit +20 idle healthy ok", AWAITED "Promoted"},
    {"or never comes", ON_TRIAL "sick cut-off admit ok", AWAITED "Promoted"},
    {"the closure is checked first", ON_TRIAL "uninspected admit +20 idle inspected ok",
     AWAITED "Promoted"},
    {"or nothing is admitted", ON_TRIAL "uninspected admit +300 ok", AWAITED REVERTED},
    {"a hang", ON_TRIAL "doubtful admit +300 ok", AWAITED REVERTED},
    {"nobody asks for admission", ON_TRIAL "+299 idle +1 ok", AWAITED REVERTED},
    {"later units are left to confirmation", ON_TRIAL "sick after-logins admit ok +600 ok",
     AWAITED "Promoted " REVERTED},
    {"admission happens once", ON_TRIAL "boot/new ok", AWAITED REVERTED},
    {"a repair is evidence", ADMITTED "repair +600 ok", AWAITED "Promoted " REVERTED},
    {"whatever becomes of the unit", ADMITTED "repair suppress crash +599 idle +1 ok",
     AWAITED "Promoted " REVERTED},
    {"a repair before admission is not", "repair " ADMITTED "+600 ok",
     AWAITED "Promoted Committed"},
    {"a crash before confirmation", ADMITTED "crash +600 ok", AWAITED "Promoted Committed"},
    {"a panic after admission", ADMITTED "unready boot/old ok", AWAITED "Promoted " REVERTED},
    {"a finding delays confirmation", ADMITTED "finding +600 idle acknowledge ok",
     AWAITED "Promoted Committed"},
};

TEST_LOOP(passes_through_the_right_states, ELEMENTSOF(rows))
{
    RIG(rig);

    play(&rig, rows[_i].script);
    ck_assert_msg(streq(buffer_text(&rig.trace), rows[_i].states), "%s: %s", rows[_i].name,
                  buffer_text(&rig.trace));
}

static const struct {
    const char *script, *live_tested, *known_good;
} marks[] = {
    {PROMOTED "ok +9999", "/new", NULL},
    {PROMOTED "ok boot/new +599", "/new", NULL},
    {PROMOTED "ok boot/new +600", "/new", "/new"},
    {PROMOTED "ok boot/old +600", "/new", NULL},
    {PROMOTED "ok boot/new sick +600 healthy +600", "/new", NULL},
    {ADMITTED "+600 ok", NULL, "/new"},
    {CHECKING "crash ok", NULL, NULL},
};

TEST_LOOP(marks_what_was_proved, ELEMENTSOF(marks))
{
    RIG(rig);

    play(&rig, marks[_i].script);
    ck_assert_pstr_eq(rig.state.changes.marks[MARK_LIVE_TESTED], marks[_i].live_tested);
    ck_assert_pstr_eq(rig.state.changes.marks[MARK_KNOWN_GOOD], marks[_i].known_good);
    ck_assert_str_eq(rig.state.changes.marks[MARK_ACCEPTED_BASELINE], "/old");
}

static const struct {
    const char *script;
    Admission verdict;
} admissions[] = {
    {"boot/old", ADMISSION_NONE},
    {CHECKING "boot/old", ADMISSION_NONE},
    {AWAITING "boot/old", ADMISSION_NONE},
    {ON_TRIAL "admit", ADMISSION_PENDING},
    {ADMITTED, ADMISSION_ADMITTED},
    {ADMITTED "+600 ok boot/new", ADMISSION_NONE},
    {ON_TRIAL "sick admit +10", ADMISSION_PENDING},
    {ON_TRIAL "sick admit +10 ok", ADMISSION_REJECTED},
    {ON_TRIAL "sick admit +10 ok boot/new", ADMISSION_NONE}, /* Never a loop. */
};

TEST_LOOP(answers_the_boot, ELEMENTSOF(admissions))
{
    RIG(rig);
    const char *detail;

    play(&rig, admissions[_i].script);
    ck_assert_int_eq(changer_admission(&rig.changer, &detail), admissions[_i].verdict);
}

TEST(refuses_the_writes_of_a_replaced_owner)
{
    RIG(rig);

    play(&rig, CHECKING "watchdog");

    const Transaction *transaction = change_state_open(&rig.state.changes);
    Record record = {RECORD_TRANSACTION, 99, .id = transaction->id, .epoch = 1,
                     .state = "Reverted"};
    ck_assert_uint_eq(transaction->epoch, 2);
    ck_assert_int_eq(state_apply(&rig.state, &record), -EBADMSG);
    record.kind = RECORD_LEASE;
    ck_assert_int_eq(state_apply(&rig.state, &record), -EBADMSG);
    record.epoch = 2;
    ck_assert_int_eq(state_apply(&rig.state, &record), 0);
}

TEST(writes_nothing_while_it_waits)
{
    RIG(rig);

    play(&rig, AWAITING);

    uint64_t seq = rig.state.seq;
    play(&rig, "+60 +60 +9999");
    ck_assert_uint_eq(rig.state.seq, seq);
}

TEST_LOOP(only_a_resolution_clears_the_interlock, RESOLUTION_COUNT)
{
    RIG(rig);
    const ChangeState *changes = &rig.state.changes;

    play(&rig, "apply ok ok fail fail");

    uint64_t id = changes->transactions.items[0]->id;
    for (int i = 0; i < 2 * FINISHED_TRANSACTIONS_MAX; i++)
        play(&rig, "apply fail ok");
    sink_resolve(&rig.sink, &root, rig.state.incidents.items[0]->target, "acknowledged");
    play(&rig, "boot/old");
    ck_assert_ptr_nonnull(change_state_interlock(changes));
    ck_assert_int_eq(rig.state.incidents.items[0]->type, INCIDENT_RECOVERY);
    ck_assert_uint_eq(changes->transactions.n, FINISHED_TRANSACTIONS_MAX + 1);

    ck_assert_pstr_eq(changer_resolve(&rig.changer, &root, id, _i), NULL);
    ck_assert_ptr_null(change_state_interlock(changes));
    ck_assert_uint_eq(rig.state.incidents.n, 0);
    ck_assert_str_eq(changes->marks[MARK_CURRENT], _i == RESOLVED_AS_COMMITTED ? "/new" : "/old");
    ck_assert_ptr_null(changes->marks[MARK_LIVE_TESTED]);
}

/* The later change would be reverted to a base that is no longer the current generation. */
TEST(nothing_is_resolved_as_committed_under_another_change)
{
    RIG(rig);

    play(&rig, "apply ok ok fail fail " CHECKING);

    uint64_t id = rig.state.changes.transactions.items[0]->id;
    _cleanup_free_ char *refusal = changer_resolve(&rig.changer, &root, id, RESOLVED_AS_COMMITTED);
    ck_assert_ptr_nonnull(refusal);
    ck_assert_str_eq(rig.state.changes.marks[MARK_CURRENT], "/old");
    ck_assert_pstr_eq(changer_resolve(&rig.changer, &root, id, RESOLVED_MANUAL_REPAIRED), NULL);
}

TEST(does_not_retry_until_the_storage_incident_closes)
{
    RIG(rig);

    play(&rig, "apply ok nospace ok");

    _cleanup_free_ char *refusal = begin(&rig, false);
    ck_assert_ptr_nonnull(startswith(refusal, "NoSpace"));
    sink_resolve(&rig.sink, NULL, STORAGE_TARGET, "there is space");
    play(&rig, "apply");
}

TEST(a_token_works_once_and_not_for_long)
{
    RIG(rig);
    Sink *sink = &rig.sink;

    approval_ask(sink, "profile", "full", "Widen it");

    uint64_t id = rig.state.changes.approvals.items[0].id;
    approval_token(sink, &rig.tokens, id, "expires");
    sink->now.clock += TOKEN_VALIDITY;
    ck_assert_int_eq(approval_grant(sink, &rig.tokens, &root, id, "expires"), -EKEYEXPIRED);

    approval_token(sink, &rig.tokens, id, "restarts");
    tokens_done(&rig.tokens);
    ck_assert_int_eq(approval_grant(sink, &rig.tokens, &root, id, "restarts"), -EKEYEXPIRED);

    approval_token(sink, &rig.tokens, id, "good");
    ck_assert_int_eq(approval_grant(sink, &rig.tokens, &(Actor){1000}, id, "good"), -EPERM);
    ck_assert_int_eq(approval_grant(sink, &rig.tokens, &root, id, "wrong"), -EKEYEXPIRED);
    ck_assert_ptr_null(approval_granted(&rig.state, "profile"));
    ck_assert_int_eq(approval_grant(sink, &rig.tokens, &root, id, "good"), 0);
    ck_assert_str_eq(approval_granted(&rig.state, "profile"), "full");
    ck_assert_int_eq(approval_grant(sink, &rig.tokens, &root, id, "good"), -EALREADY);
}
