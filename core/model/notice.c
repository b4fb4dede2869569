/* Gets each notice to each channel once, in order, however often it has to try. */
#include "core/model/model-private.h"

/* A channel that stays broken must not make the state grow without end. */
#define NOTICE_LIFETIME (7 * USEC_PER_DAY)
enum {
    NOTICES_MAX = 10000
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

/* Those that a channel has are at the front, so the search can halve. */
static const Notice *next_for(const State *state, const Channel *channel)
{
    size_t low = 0, high = state->notices.n;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (notice_was_delivered(state->notices.items[middle], channel->id))
            low = middle + 1;
        else
            high = middle;
    }
    return low < state->notices.n ? state->notices.items[low] : NULL;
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

usec_t notices_send(Model *model)
{
    usec_t next = USEC_INFINITY;

    close_finished(model);
    VECTOR_FOREACH(channel, model->channels) {
        const Notice *notice = channel->sending ? NULL : next_for(model->sink->state, channel);
        uint64_t agent = 0;

        if (!notice)
            continue;
        if (channel->retry_at > model_now(model)) {
            next = MIN(next, channel->retry_at);
            continue;
        }
        if (channel->target->argv)
            agent = RECORD(model->sink, RECORD_AGENT_STARTED, .id = sink_next_id(model->sink),
                           .purpose = AGENT_PURPOSE_NOTICE, .subject = notice->id,
                           .channel = channel->id);
        channel->sending = true;
        EFFECT(model, EFFECT_NOTIFY, .notice = notice, .target = channel->target,
               .channel = channel->id, .agent = agent);
    }
    return next;
}

void model_notice_done(Model *model, uint64_t id, uint64_t channel_id, const char *failure)
{
    const Notice *notice = state_notice(model->sink->state, id);
    Channel *channel = find_channel(model, channel_id);

    if (!failure && notice && !notice_was_delivered(notice, channel_id))
        RECORD(model->sink, RECORD_NOTICE_DELIVERED, .id = id, .channel = channel_id);
    if (channel) {
        channel->sending = false;
        channel->failures = failure ? channel->failures + 1 : 0;
        channel->retry_at = model_now(model) + backoff_after(channel->failures);
    }
}
