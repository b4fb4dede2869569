/* sandbox/cgroup.h: a tree of cgroups below the caller's own, with a leaf for each sandbox. */
#pragma once
#include <sys/types.h>

#include "base/vector.h"

/* The same tree in each hierarchy that can be used. Zeroed means none. */
typedef struct CgroupTree {
    char **roots;
    VECTOR(int) locks; /* Held for as long as the tree is in use. */
    char **stragglers; /* Cgroups that could not be removed, since a process had yet to die. */
} CgroupTree;

/* Makes what the kernel and the service manager grant, and removes trees whose owner has died. */
void cgroup_tree_init(CgroupTree *tree);
void cgroup_tree_done(CgroupTree *tree);

/* For ExecStopPost=. While anything is left in a v2 cgroup that hands out controllers, systemd
 * cannot start the service in it again. */
void cgroup_release_delegated(void);

/* Adds the options by which planarian-sandbox makes and joins that leaf. */
void cgroup_leaf_request(const CgroupTree *tree, unsigned leaf, char ***arguments);
/* One that is still in use is tried again with each later one. */
void cgroup_leaf_remove(CgroupTree *tree, unsigned leaf);

typedef enum CgroupLimit {
    CGROUP_CPU = 1 << 0,
    CGROUP_PIDS = 1 << 1,
    CGROUP_MEMORY = 1 << 2,
} CgroupLimit;

/* Makes the leaf and moves the caller into it. Returns the limits that now hold. */
CgroupLimit cgroup_leaf_join(const char *path, bool foreign);

/* The limits that a running daemon can give its probes through a delegated v2 cgroup. */
CgroupLimit cgroup_delegated_limits(pid_t daemon);
