/* gym/beds/nspawn.h: real systemd in a container, with planarian installed but not yet enabled.
 *
 * The guest shares the scenario's network, so a server on either side is on the other's loopback.
 * Its journal goes to the scenario's log. It has "gym" on its $PATH, and ends with the scenario. */
#pragma once
#include "gym/beds/image.h"
#include "gym/harness/shell.h"

#define NSPAWN_SCENARIO(id, ...) \
    SCENARIO(id, .needs_root = true, .prepare = image_prepare, __VA_ARGS__)

/* Chooses a tree other than image_root(). It must come before the calls below. */
void nspawn_use_image(const char *image);

/* Returns once the boot has finished. After nspawn_await_exit() it boots the same files again. */
void nspawn_boot(void);
/* Only starts the boot: for one that ends by itself, which a command in the guest would hold up. */
void nspawn_start(void);
/* Waits for the guest to end, once it has been told to power off. */
void nspawn_await_exit(void);

/* The path by which the scenario reaches a guest's file; before the boot too, except in /run. */
char *nspawn_path(const char *path);
#define nspawn_write(path, ...) write_text(nspawn_path(path), __VA_ARGS__)
#define nspawn_read(path) read_text(nspawn_path(path))

/* A command that runs this shell command in the guest, as root and outside any session. */
char *nspawn_command(const char *format, ...) _printf_(1, 2);
#define nspawn_run(...) run("%s", nspawn_command(__VA_ARGS__))
#define nspawn_must(...) must("%s", nspawn_command(__VA_ARGS__))
#define nspawn_json(...) run_json("%s", nspawn_command(__VA_ARGS__))
#define nspawn_spawn(...) spawn("%s", nspawn_command(__VA_ARGS__))
