#include "base/background.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "base/alloc.h"
#include "base/file.h"

struct Background {
    BackgroundStep work, done;
    void *userdata;
    pthread_t thread;
    bool running;
    BackgroundStep release; /* Set if the loop owns it. */
    int finished;
    sd_event_source *source;
};

static void *run(void *userdata)
{
    Background *background = userdata;

    background->work(background->userdata);
    eventfd_write(background->finished, 1);
    return NULL;
}

static void join(Background *background)
{
    if (TAKE(background->running, false))
        pthread_join(background->thread, NULL);
}

static int on_finished(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    Background *background = userdata;
    bool loop_owns_it = background->release;

    sd_event_source_set_enabled(source, SD_EVENT_OFF);
    join(background);
    background->done(background->userdata);
    if (loop_owns_it)
        sd_event_source_set_floating(source, false);
    return 0;
}

Background *background_start(sd_event *event, BackgroundStep work, BackgroundStep done,
                             void *userdata)
{
    Background *background = new0(Background, 1);

    *background = (Background){work, done, userdata, .finished = eventfd(0, EFD_CLOEXEC)};
    background->running = sd_event_add_io(event, &background->source, background->finished, EPOLLIN,
                                          on_finished, background) >= 0 &&
                          pthread_create(&background->thread, NULL, run, background) == 0;
    return background->running ? background : background_free(background);
}

Background *background_free(Background *background)
{
    if (background) {
        join(background);
        sd_event_source_disable_unref(background->source);
        fd_close(background->finished);
        free(background);
    }
    return NULL;
}

static void on_source_freed(void *userdata)
{
    Background *background = userdata;

    join(background);
    background->release(background->userdata);
    background_free(background);
}

bool background_run(sd_event *event, BackgroundStep work, BackgroundStep done,
                    BackgroundStep release, void *userdata)
{
    Background *background = background_start(event, work, done, userdata);

    if (!background)
        return false;
    background->release = release;
    sd_event_source_set_destroy_callback(background->source, on_source_freed);
    sd_event_source_set_floating(background->source, true);
    sd_event_source_unref(TAKE_PTR(background->source));
    return true;
}
