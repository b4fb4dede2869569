/* Gets each notice to each channel once, however often it has to try; and in order, unless the
 * channel takes a later one a moment after it has refused an earlier. */
#include "core/model/model-private.h"

/* A channel that stays broken must not make the state grow without end. */
#define NOTICE_LIFETIME (7 * USEC_PER_DAY)
#define REFUSAL_TIME_MAX USEC_PER_SEC
enum {
    NOTICES_MAX = 10000,
    FAILURES_BEFORE_OVERTAKING = 5,
};

static uint64_t channel_id(const NotifyTarget *target)
{
    return probe_spec_fingerprint(target->webhook
                                      ?: &(ProbeSpec){.kind = PROBE_COMMAND, .argv = target->argv});
}

static Channel *find_channel(const Model *model, uint64_t id)
{
    VECTOR_FOREACH(channel, model->channels)
        if (channel->id == id)
            return channel;
    return NULL;
}

static bool has_agent(const State *state, uint64_t channel)
{
    VECTOR_FOREACH(agent, state->agents)
        if (agent->channel == channel && streq(agent->purpose, AGENT_PURPOSE_NOTICE))
            return true;
    return false;
}

/* A notice that waits goes to the channels there are now, so mending a wrong URL loses nothing. */
void notices_configure(Model *model)
{
    Model before = *model;

    model->channels = (__typeof__(model->channels)){0};
    VECTOR_FOREACH(target, model->config->settings.notify) {
        uint64_t id = channel_id(target);
        const Channel *old = find_channel(&before, id);

        if (!find_channel(model, id))
            VECTOR_PUSH(
                model->channels,
                (Channel){id, target, old ? old->sending : has_agent(model->sink->state, id)});
    }
    VECTOR_CLEAR(before.channels);
}

static size_t index_after(const State *state, uint64_t id)
{
    size_t low = 0, high = state->notices.n;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (state->notices.items[middle]->id <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Notice *first_lacking(const State *state, Channel *channel)
{
    for (size_t i = index_after(state, channel->has_through); i < state->notices.n; i++) {
        const Notice *notice = state->notices.items[i];

        if (!notice_was_delivered(notice, channel->id))
            return notice;
        channel->has_through = notice->id;
    }
    return NULL;
}

/* The later ones take turns, since the receiver may refuse several. A slow failure may be an outage
 * that ends during the next try, so after one a notice passes no other about the same target. */
static const Notice *overtaker_of(const State *state, const Channel *channel, const Notice *oldest)
{
    const Notice *chosen = NULL;
    Map targets = {0};

    for (size_t i = index_after(state, oldest->id - 1); i < state->notices.n; i++) {
        Notice *notice = state->notices.items[i];

        if (notice_was_delivered(notice, channel->id))
            continue;

        bool must_follow = channel->slow && notice->target &&
                           map_put(&targets, &notice->target) != &notice->target;
        if (notice == oldest || must_follow)
            continue;
        if (notice->id > channel->overtaken_by) {
            chosen = notice;
            break;
        }
        chosen = chosen ?: notice;
    }
    map_clear(&targets, NULL);
    return chosen;
}

static bool reached_everyone(const Model *model, const Notice *notice)
{
    VECTOR_FOREACH(channel, model->channels)
        if (!notice_was_delivered(notice, channel->id))
            return false;
    return true;
}

static void close_finished(Model *model)
{
    const State *state = model->sink->state;

    while (state->notices.n > 0) {
        const Notice *oldest = state->notices.items[0];
        bool delivered = reached_everyone(model, oldest);

        if (!delivered && state->notices.n <= NOTICES_MAX &&
            model_now(model) < oldest->queued_at + NOTICE_LIFETIME)
            return;
        RECORD(model->sink, RECORD_NOTICE_CLOSED, .id = oldest->id,
               .detail = delivered ? NULL : "it could not be delivered");
    }
}

static void send(Model *model, Channel *channel, const Notice *notice)
{
    uint64_t agent = 0;

    if (channel->target->argv)
        agent =
            RECORD(model->sink, RECORD_AGENT_STARTED, .id = sink_next_id(model->sink),
                   .purpose = AGENT_PURPOSE_NOTICE, .subject = notice->id, .channel = channel->id);
    channel->sending = true;
    channel->sent_at = model_now(model);
    EFFECT(model, EFFECT_NOTIFY, .notice = notice, .target = channel->target,
           .channel = channel->id, .agent = agent);
}

usec_t notices_send(Model *model)
{
    const State *state = model->sink->state;
    usec_t next = USEC_INFINITY;

    close_finished(model);
    VECTOR_FOREACH(channel, model->channels) {
        if (channel->sending)
            continue;

        const Notice *oldest = first_lacking(state, channel);
        if (!oldest) {
            channel->overtaking = false;
            continue;
        }

        const Notice *later = channel->overtaking ? overtaker_of(state, channel, oldest) : NULL;
        channel->overtaking = later;
        if (later || channel->retry_at <= model_now(model))
            send(model, channel, later ?: oldest);
        else
            next = MIN(next, channel->retry_at);
    }
    return next;
}

/* A later notice is tried only straight after the oldest has failed, and the oldest again straight
 * after a later has got through. */
static void pace(const Model *model, Channel *channel, uint64_t notice, bool failed)
{
    if (!TAKE(channel->overtaking, false)) {
        channel->slow = model_now(model) > channel->sent_at + REFUSAL_TIME_MAX;
        channel->failures = failed ? channel->failures + 1 : 0;
        channel->retry_at = model_now(model) + backoff_after(channel->failures);
        channel->overtaking = channel->failures >= FAILURES_BEFORE_OVERTAKING;
    } else if (failed) {
        channel->overtaken_by = notice;
    } else {
        channel->retry_at = model_now(model);
    }
}

void model_notice_done(Model *model, uint64_t id, uint64_t channel_id, const char *failure)
{
    const Notice *notice = state_notice(model->sink->state, id);
    Channel *channel = find_channel(model, channel_id);

    if (!failure && notice && !notice_was_delivered(notice, channel_id)) {
        RECORD(model->sink, RECORD_NOTICE_DELIVERED, .id = id, .channel = channel_id);
        if (reached_everyone(model, notice))
            RECORD(model->sink, RECORD_NOTICE_CLOSED, .id = id);
    }
    if (channel) {
        channel->sending = false;
        pace(model, channel, id, failure);
    }
}
