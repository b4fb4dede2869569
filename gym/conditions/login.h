/* gym/conditions/login.h: real logind sessions in the container, and what planarian makes of them.
 */
#pragma once
#include "gym/beds/nspawn.h"

typedef struct Login {
    const char *user;
    unsigned uid;
    char *id;
} Login;

/* Boots the guest and starts the installed daemon with this manifest. */
void desk_start(const char *manifest);

/* The user is alice or bob. A session at seat0, as a display manager or getty opens one. */
Login login_seated(const char *user, const char *class, const char *type);
#define login_graphical(user) login_seated(user, "user", "wayland")
Login login_ssh(const char *user);
void log_out(Login login);

/* A command that runs this shell command as the user, inside the session. */
char *login_command(Login login, const char *format, ...) _printf_(2, 3);
#define login_run(...) run("%s", login_command(__VA_ARGS__))
#define login_must(...) must("%s", login_command(__VA_ARGS__))
#define login_json(...) run_json("%s", login_command(__VA_ARGS__))

/* Starts a simple command in the session, and returns its pid in the guest. */
char *login_start(Login login, const char *format, ...) _printf_(2, 3);
/* Starts sway with no screen, and waits for it. Returns its pid and the name of its socket. */
char *login_start_sway(Login login, char **ret_display);

/* The session as "planarian sessions" shows it to root, or NULL. */
json_t *session_seen(Login login);
/* Whether it shows just these foreground signals, separated by spaces. */
bool foreground_is(Login login, const char *signals);

/* Ids of a user-scoped unit's instances. */
char *unit_of_user(const char *unit, Login login);
char *unit_of_session(const char *unit, Login login);
/* "absent" if the daemon lists no such unit. */
bool guest_status_is(const char *unit, const char *status);
/* The incidents that are not closed. */
json_t *guest_incidents(void);
