/* core/act/agent.h: runs a helper program that may outlive whoever started it.
 *
 * Each agent has a supervisor process, which enforces the timeout, holds a lock on a file named
 * after the agent's id, and leaves the result in it. So another process can adopt the agent, learn
 * how it ended, or end it. Journal AgentStarted durably before starting one, and AgentEnded after.
 */
#pragma once
#include <systemd/sd-event.h>

#include "base/time-util.h"
#include "base/vector.h"

typedef struct Agent Agent;

typedef struct AgentCommand {
    char **argv;
    char **environment; /* "NAME=value", beyond a standard PATH, HOME and LANG. */
    const char *input;
    usec_t timeout;  /* Then its process group is killed. */
    bool configured; /* It is an administrator's, so trust_command_fault() applies. */
    bool as_user;
    uid_t uid;
} AgentCommand;

typedef enum AgentEnd {
    AGENT_EXITED,
    AGENT_KILLED, /* By a signal: its timeout, agent_end() or another's. */
    AGENT_LOST,   /* Nothing says whether it ran: the machine, or the starter, went down first. */
} AgentEnd;

typedef struct AgentResult {
    AgentEnd end;
    bool succeeded;
    int exit_status;    /* 127 if it could not be started. */
    const char *detail; /* One line for people, with the last thing it said. */
    const char *output; /* The last 64 KiB of each stream. */
    const char *errors;
} AgentResult;

/* The result is borrowed, and the agent is freed, when this returns. */
typedef void (*AgentDone)(const AgentResult *result, void *userdata);

/* run is the instance's run folder. done runs once, later, also if the start fails. */
Agent *agent_start(sd_event *event, const char *run, uint64_t id, const AgentCommand *command,
                   AgentDone done, void *userdata);
Agent *agent_adopt(sd_event *event, const char *run, uint64_t id, AgentDone done, void *userdata);

/* Has the agent killed; done follows. */
void agent_end(Agent *agent);

/* Stops watching, and leaves it running. Accepts and returns NULL. */
Agent *agent_free(Agent *agent);

/* Removes the result, once AgentEnded is durable. The daemon does this for every such record. */
void agent_forget(const char *run, uint64_t id);

/* Those that run, or whose result is still there. The caller clears the list. */
typedef VECTOR(uint64_t) AgentIds;
AgentIds agents_list(const char *run);
