/* Runs random changes on a simulated machine, with the real journal on a disk that loses power.
 *
 * Owners crash, the watchdog takes over, steps fail half-way, and the journal is compacted. Once
 * the faults stop, the machine must be wholly on one generation, or under the interlock. */
#include <inttypes.h>

#include "core/model/approval.h"
#include "core/model/transaction.h"
#include "core/store/replay.h"
#include "core/store/store.h"
#include "tests/journal/fake-disk.h"
#include "tests/model/seeds.h"
#include "tests/test.h"

enum {
    BATCHES = 6,
    ROUNDS = 1500,
    CALM_ROUNDS = 300,
    HALF_APPLIED = -1,
};

static const struct {
    const char *path;
    bool healthy;
    uint64_t level;
} generations[] = {
    {"/base", true, 1}, {"/good", true, 1}, {"/hardened", true, 2},
    {"/old", true, 0},  {"/bad", false, 2},
};

typedef struct Process {
    uint64_t agent;
    uint64_t transaction;
    Step step;
    int target;
    int base;
    bool activated;
    bool published;
    bool ending;
    bool over;
    StepOutcome outcome;
} Process;

typedef struct World {
    uint64_t seed;
    Random random;
    bool faults;
    FakeDisk *disk;
    usec_t boottime;
    unsigned boots;

    /* The machine. */
    int live, booted, boot_default, one_shot;
    VECTOR(Process) processes;

    /* Whoever holds the journal. */
    State state;
    Store *store;
    Sink sink;
    Changer changer;
    Tokens tokens;
    uint64_t inherited;

    /* What must hold whatever happens. */
    Batch history;
    uint64_t durable;
    uint64_t floor;
    char *spent_nonce;
    unsigned *visits; /* How often each state was reached. */
} World;

#define insist_or_say(world, condition, why) SEED_INSIST((world)->seed, condition, "%s", why)
#define insist(world, condition) insist_or_say(world, condition, #condition)

static bool chance(World *world, unsigned percent)
{
    return world->faults && random_chance(&world->random, percent);
}

static int index_of(const char *path)
{
    for (size_t i = 0; i < ELEMENTSOF(generations); i++)
        if (streq(generations[i].path, path))
            return (int)i;
    return HALF_APPLIED;
}

static void write_record(const Record *record, void *userdata)
{
    World *world = userdata;
    const Transaction *transaction = change_state_transaction(&world->state.changes, record->id);

    store_append(world->store, record);
    batch_add(record, &world->history);
    if (record->kind != RECORD_TRANSACTION)
        return;

    world->visits[transaction->state]++;
    if (transaction->state == TXN_ACTIVATING || transaction->step == STEP_PUBLISH)
        insist(world,
               transaction->approved || transaction->level >= world->state.changes.security_floor);
}

static void ignore_probe(const char *unit, usec_t since, void *userdata)
{
}

static Process *find_process(World *world, uint64_t agent)
{
    VECTOR_FOREACH(process, world->processes)
        if (process->agent == agent)
            return process;
    return NULL;
}

static void end_agent(uint64_t agent, void *userdata)
{
    Process *process = find_process(userdata, agent);

    if (process)
        process->ending = true;
}

static void add_encoded(const Record *record, void *buffer)
{
    buffer_printf(buffer, "%d:", record->kind);
    record_encode(record, buffer);
}

/* The checkpoint and what follows it must fold to the same state as the whole history does. */
static void compare_with_history(World *world)
{
    _cleanup_(state_done) State whole = {0};
    _cleanup_(buffer_done) Buffer expected = {0}, actual = {0};

    insist(world, world->state.seq >= world->durable);
    while (world->history.entries.n > world->state.seq)
        free((void *)world->history.entries.items[--world->history.entries.n].payload);

    VECTOR_FOREACH(entry, world->history.entries) {
        _cleanup_free_ char *problem = NULL;
        Record record;

        entry->seq = entry - world->history.entries.items + 1;
        insist_or_say(world, replay_apply(&whole, entry, &record, &problem) == 1, problem);
    }
    state_snapshot(&whole, add_encoded, &expected);
    state_snapshot(&world->state, add_encoded, &actual);
    insist(world, actual.size == expected.size);
    insist(world, memcmp(actual.data, expected.data, actual.size) == 0);

    /* A snapshot that left something out would agree with itself, so look at the state too. */
    const ChangeState *a = &whole.changes, *b = &world->state.changes;
    insist(world, a->security_floor == b->security_floor);
    insist(world, a->nonces.n == b->nonces.n);
    insist(world, a->approvals.n == b->approvals.n);
    insist(world, a->transactions.n == b->transactions.n);
    insist(world, whole.agents.n == world->state.agents.n);
    insist(world, streq(change_state_interlock(a), change_state_interlock(b)));
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        insist(world, streq(a->marks[mark], b->marks[mark]));
    for (size_t i = 0; i < a->transactions.n; i++) {
        const Transaction *x = a->transactions.items[i], *y = b->transactions.items[i];

        insist(world, x->epoch == y->epoch && x->until == y->until && x->state == y->state &&
                          x->step == y->step && x->moved_at == y->moved_at);
        insist(world, x->excused.n == y->excused.n && streq(x->observed, y->observed) &&
                          streq(x->base, y->base) && streq(x->failed_step, y->failed_step));
    }
    insist(world, b->security_floor >= world->floor);
}

static void set_clock(World *world)
{
    _cleanup_free_ char *boot_id = xasprintf("boot-%u", world->boots);

    sink_start_clock(&world->sink, boot_id, world->boottime, world->state.time);
}

static void release(World *world)
{
    world->store = store_free(world->store);
    state_done(&world->state);
    tokens_done(&world->tokens);
}

static void take_over(World *world, bool watchdog)
{
    release(world);
    fake_disk_fail(world->disk, 0, 0, 0);
    insist(world, store_open_io(NULL, fake_disk_io(world->disk), JOURNAL_SIZE_MIN, &world->state,
                                NULL, &world->store) == 0);
    insist_or_say(world, store_status(world->store)->health == STORE_OK,
                  store_status(world->store)->problem);
    compare_with_history(world);

    world->inherited = world->state.seq;
    world->sink = (Sink){&world->state, .write = write_record, .userdata = world};
    world->changer = (Changer){
        .sink = &world->sink,
        .times = {USEC_PER_SEC, 3 * USEC_PER_SEC, 20 * USEC_PER_SEC, 6 * USEC_PER_SEC,
                  20 * USEC_PER_SEC, 8 * USEC_PER_SEC},
        .watchdog = watchdog,
        .probe = ignore_probe,
        .end_agent = end_agent,
        .userdata = world,
    };
    set_clock(world);
    changer_take_over(&world->changer, "a crash");
}

static void reboot(World *world)
{
    release(world);
    fake_disk_power_cut(world->disk);
    VECTOR_CLEAR(world->processes);
    world->booted = world->one_shot >= 0 ? world->one_shot : world->boot_default;
    world->one_shot = -1;
    world->boots++;
    world->boottime = USEC_PER_SEC;
    take_over(world, false);
}

/* The machine's side of a step. An activation leaves it half applied until it has succeeded. */
static void begin_process(World *world, const AgentState *agent, const Transaction *transaction)
{
    Process process = {agent->id, agent->subject, agent_step(agent)};

    VECTOR_FOREACH(other, world->processes)
        insist_or_say(world, other->over || other->transaction != agent->subject,
                      "two steps at once");
    if (transaction) {
        process.target = index_of(transaction->generation);
        process.base = index_of(transaction->base);
        process.activated = transaction->activated;
        process.published = transaction->published;
    }
    if (process.step == STEP_ACTIVATE || (process.step == STEP_REVERT && process.activated))
        world->live = HALF_APPLIED;
    if (process.step == STEP_PROMOTE || process.step == STEP_ADMIT)
        world->boot_default = process.target;
    if (process.step == STEP_PUBLISH)
        world->one_shot = process.target;
    VECTOR_PUSH(world->processes, process);
}

static void end_process(World *world, Process *process)
{
    process->over = true;
    process->outcome = process->ending    ? STEP_KILLED
                       : chance(world, 9) ? STEP_FAILED
                       : chance(world, 3) ? STEP_NO_SPACE
                                          : STEP_DONE;
    if (process->outcome != STEP_DONE)
        return;
    if (process->step == STEP_ACTIVATE)
        world->live = process->target;
    if (process->step == STEP_REVERT && process->activated)
        world->live = process->base;
    if (process->step == STEP_REVERT && process->published) {
        world->boot_default = process->base;
        world->one_shot = -1;
    }
}

static void report(World *world, const AgentState *agent, const Process *process)
{
    const char *current = world->state.changes.marks[MARK_CURRENT];
    StepResult result = {.outcome = process ? process->outcome : STEP_LOST, .detail = "simulated"};

    if (process && process->step == STEP_BUILD) {
        result.facts.generation = generations[process->target].path;
        result.facts.level = generations[process->target].level;
        result.facts.base = current;
        result.base_level = generations[index_of(current)].level;
    }
    changer_finish_step(&world->changer, agent->id, &result);
}

static void run_agents(World *world)
{
    VECTOR_FOREACH(process, world->processes)
        if (!process->over && random_chance(&world->random, 60))
            end_process(world, process);

    VECTOR_FOREACH(agent, world->state.agents) {
        const Transaction *transaction =
            change_state_transaction(&world->state.changes, agent->subject);
        Process *process = find_process(world, agent->id);

        if (agent->id > world->durable || (process && !process->over))
            continue;
        if (process || agent->id <= world->inherited ||
            (transaction && transaction->step != agent_step(agent)))
            return report(world, agent, process);
        begin_process(world, agent, transaction);
    }
}

static void answer_approval(World *world, const Actor *root)
{
    uint64_t id = world->state.changes.approvals.items[0].id;
    _cleanup_free_ char *nonce = xasprintf("%" PRIx64, random_next(&world->random));
    const Token *token = approval_token(&world->sink, &world->tokens, id, nonce);

    insist(world,
           approval_grant(&world->sink, &world->tokens, root, id, world->spent_nonce ?: "") < 0);
    if (chance(world, 30)) {
        insist(world, approval_withdraw(&world->sink, root, id, NULL) == 0);
    } else {
        insist(world, approval_grant(&world->sink, &world->tokens, root, id, token->nonce) == 0);
        string_assign(&world->spent_nonce, token->nonce);
    }
}

static void check_machine(const World *world)
{
    int current = index_of(world->state.changes.marks[MARK_CURRENT]);

    insist(world, world->live == current);
    insist(world, world->boot_default == current);
    insist(world, world->one_shot == -1);
    insist(world, generations[current].healthy);
}

static void administer(World *world, const ChangeView *view)
{
    static const Actor root = {.administrator = true};
    const ChangeState *changes = &world->state.changes;
    const Transaction *open = change_state_open(changes);
    uint64_t id;

    if (!open && change_state_interlock(changes)) {
        if (chance(world, 80))
            return;
        world->live = world->boot_default = index_of(changes->marks[MARK_CURRENT]);
        world->one_shot = -1;
        VECTOR_FOREACH(transaction, changes->transactions)
            free(changer_resolve(&world->changer, &root, (*transaction)->id, RESOLVED_AS_REVERTED));
    } else if (!open) {
        check_machine(world);
        ChangeRequest request = {
            generations[random_below(&world->random, ELEMENTSOF(generations))].path, .site = "{}",
            .boot = chance(world, 30)};
        if (chance(world, 50))
            free(changer_begin(&world->changer, view, &root, &request, &id));
        sink_resolve(&world->sink, NULL, STORAGE_TARGET, "there is space");
    } else if (changes->approvals.n > 0 && random_chance(&world->random, 50)) {
        answer_approval(world, &root);
    } else if (chance(world, 1)) {
        free(changer_abort(&world->changer, &root));
    } else if (chance(world, 2)) {
        changer_collect(&world->changer, &root, false);
    }
}

static void decide(World *world)
{
    const ChangeState *changes = &world->state.changes;
    bool healthy = world->live != HALF_APPLIED && generations[world->live].healthy;
    UnitHealth units[] = {
        {"service:web", .observed_at = USEC_INFINITY,
         .health = healthy ? HEALTH_PASSING : HEALTH_FAILING},
        {"service:never-worked", .observed_at = USEC_INFINITY, .health = HEALTH_FAILING},
    };
    ChangeView view = {
        .units = {units, ELEMENTSOF(units)}, .ready = !chance(world, 20), .admission_asked = true};

    if (!world->changer.watchdog && changer_needs_survey(&world->changer))
        changer_survey(&world->changer, changes->marks[MARK_CURRENT] ?: generations[0].path,
                       generations[world->booted].path);
    run_agents(world);
    if (!world->changer.watchdog)
        administer(world, &view);
    changer_advance(&world->changer, &view);
    while (world->state.notices.n > 0)
        RECORD(&world->sink, RECORD_NOTICE_CLOSED, .id = world->state.notices.items[0]->id);
}

static void play_round(World *world)
{
    bool cut = chance(world, 2);

    world->boottime += USEC_PER_SEC;
    set_clock(world);
    decide(world);

    if (chance(world, 3))
        store_compact(world->store);
    if (cut)
        fake_disk_fail(world->disk, random_below(&world->random, 8), UINT64_MAX, -EIO);
    if (!chance(world, 10) && store_flush(world->store) == 0) {
        world->durable = world->state.seq;
        world->floor = world->state.changes.security_floor;
    }

    const Transaction *open = change_state_open(&world->state.changes);
    bool leased = open && transaction_needs_lease(open);
    bool awaits_boot = open && open->state == TXN_AWAITING_BOOT && !leased &&
                       streq(open->boot_id, world->state.boot_id) &&
                       world->durable == world->state.seq;
    if (cut || awaits_boot)
        reboot(world);
    else if (chance(world, 3) || (world->changer.watchdog && !leased))
        take_over(world, leased && chance(world, 50));
}

static void simulate(uint64_t seed, unsigned *visits)
{
    World world = {seed,           {seed},          .faults = true, .disk = fake_disk_new(seed),
                   .one_shot = -1, .visits = visits};

    reboot(&world);
    for (int i = 0; i < ROUNDS + CALM_ROUNDS; i++) {
        world.faults = i < ROUNDS;
        play_round(&world);
    }

    take_over(&world, false);
    insist(&world, !change_state_open(&world.state.changes));
    insist(&world, world.state.agents.n + world.state.changes.approvals.n == 0);
    check_machine(&world);

    release(&world);
    fake_disk_free(world.disk);
    batch_done(&world.history);
    VECTOR_CLEAR(world.processes);
    free(world.spent_nonce);
}

TEST_LOOP(ends_whole_or_under_the_interlock, BATCHES)
{
    Seeds seeds = seeds_choose(BATCHES);
    unsigned visits[TXN_STATE_COUNT] = {0};

    for (uint64_t run = _i; run < seeds.count; run += BATCHES)
        simulate(seeds.first + run, visits);
    for (TransactionState state = 0; state < TXN_STATE_COUNT && seeds.count >= BATCHES; state++)
        ck_assert_msg(visits[state] > 0, "never %s", transaction_state_names[state]);
}
