/* gym/repair/bed.h: planarian as installed, run from its own unit by real systemd. */
#pragma once
#include "gym/beds/nspawn.h"
#include "gym/harness/instance.h"

/* Writes /etc/systemd/system/NAME.service. */
void service_write(const char *name, const char *sections);
/* A service that answers HTTP as /run/NAME.health says, which each start removes: a restart cures
 * it. The lines go at the end of its [Service] section. */
void web_service_write(const char *name, unsigned port, const char *lines);
#define web_answer(name, answer) nspawn_write("/run/" name ".health", answer)
/* How often such a service has been started. */
size_t starts_of(const char *name);

/* The manifest's entry for "web" on port 8080, with further keys. */
#define WEB_UNIT(keys)                                 \
    "  service:web: {systemd: web.service, " keys "\n" \
    "    probes: {health: {http: 'http://127.0.0.1:8080/', timeout: 10s}}}\n"

/* Writes the settings, which add to the gym's, and the entries of the manifest's "units". */
void bed_configure(const char *settings, const char *units);
/* Boots. From then on "planarian", and so the queries of instance.h, reach the guest's. */
void bed_boot(void);
/* Does both, and starts those services and then planarian. */
void bed_start(const char *services, const char *settings, const char *units);
/* Sets what the guest reads as its CPU pressure, which starts at 0. */
void bed_set_pressure(unsigned percent);
/* Kills the daemon, and waits until systemd has started another. */
void bed_crash_daemon(void);

/* Returns after the daemon has ticked so often: time enough to do what it should not. */
void bed_await_ticks(unsigned n);

/* Those that are open or cooling. */
json_t *bed_incidents(void);
/* How many notices of that event have gone out about the target. NULL stands for any. */
size_t bed_notices(const char *event, const char *target);
