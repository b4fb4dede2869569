/* cli/draft/prometheus.c: finds the exporter's targets, which Prometheus's configuration holds. */
#include <glob.h>
#include <libgen.h>

#include "base/strv.h"
#include "cli/draft/blackbox.h"

typedef struct Job {
    Blackbox *blackbox;
    const char *folder; /* Of the main file, which relative paths start from. */
    const char *module;
    const char *interval;
} Job;

static void read_files(const Job *job, const Node *patterns,
                       void (*read)(const Job *, const Node *))
{
    NODE_FOREACH_ITEM(pattern, patterns) {
        const char *text = (*pattern)->text ?: "";
        _cleanup_free_ char *full =
            *text == '/' ? xstrdup(text) : xasprintf("%s/%s", job->folder, text);
        glob_t found;

        if (glob(full, 0, NULL, &found) != 0)
            draft_omit(job->blackbox->draft, origin_of(*pattern), "%s: no file matches", text);
        STRV_FOREACH(path, found.gl_pathv)
            read(job, blackbox_parse(job->blackbox, *path));
        globfree(&found);
    }
}

static void read_target_groups(const Job *job, const Node *groups)
{
    NODE_FOREACH_ITEM(group, groups) {
        const Node *labels = node_get(*group, "labels"), *targets = node_get(*group, "targets");
        const char *module = node_text(node_get(labels, "__param_module"))
                                 ?: node_text(node_get(labels, "module")) ?: job->module;

        NODE_FOREACH_ITEM(target, targets)
            blackbox_add_target(job->blackbox, origin_of(*target), module, (*target)->text ?: "",
                                job->interval);
    }
}

/* The usual rules pass the address and a "module" label on as they are, and set other labels. */
static bool changes_targets(const Node *rule)
{
    const char *label = node_text(node_get(rule, "target_label")) ?: "";
    const char *source = node_text(node_get(rule, "source_labels"));
    const char *action = node_text(node_get(rule, "action")) ?: "replace";

    if (startswith(action, "keep") || startswith(action, "drop"))
        return true;
    return startswith(label, "__param_") &&
           (!streq(source, streq(label, "__param_module") ? "module" : "__address__") ||
            !strv_contains(STRV("$1", "${1}"), node_text(node_get(rule, "replacement")) ?: "$1") ||
            !startswith(node_text(node_get(rule, "regex")) ?: "(.*)", "(.*)"));
}

static void read_job(Job job, const Node *node)
{
    const Node *parameters = node_get(node, "params"), *rules = node_get(node, "relabel_configs");
    const Node *target = node_get(parameters, "target"),
               *sources = node_get(node, "file_sd_configs");
    Draft *draft = job.blackbox->draft;

    job.module = node_text(node_get(parameters, "module")) ?: "http_2xx";
    job.interval = node_text(node_get(node, "scrape_interval")) ?: job.interval;

    NODE_FOREACH_ITEM(rule, rules)
        if (changes_targets(*rule))
            draft_omit(draft, origin_of(*rule),
                       "a rule that changes targets: they are taken as written");
    NODE_FOREACH_PAIR(pair, node)
        if (endswith(pair[0]->text, "_sd_configs") && pair[1] != sources)
            draft_omit(draft, origin_of(pair[0]), "%s: only fixed targets can be imported",
                       pair[0]->text);

    if (node_text(target)) {
        blackbox_add_target(job.blackbox, origin_of(target), job.module, node_text(target),
                            job.interval);
        return;
    }
    read_target_groups(&job, node_get(node, "static_configs"));
    NODE_FOREACH_ITEM(source, sources)
        read_files(&job, node_get(*source, "files"), read_target_groups);
}

static void read_jobs(const Job *defaults, const Node *root)
{
    const Node *jobs = node_get(root, "scrape_configs");

    NODE_FOREACH_ITEM(job, jobs)
        if (endswith(node_text(node_get(*job, "metrics_path")) ?: "", "/probe"))
            read_job(*defaults, *job);
}

void blackbox_read_prometheus(Blackbox *blackbox, const char *path)
{
    _cleanup_free_ char *copy = xstrdup(path);
    const Node *root = blackbox_parse(blackbox, path);
    Job defaults = {blackbox, dirname(copy),
                    .interval =
                        node_text(node_get(node_get(root, "global"), "scrape_interval")) ?: "1min"};

    read_jobs(&defaults, root);
    read_files(&defaults, node_get(root, "scrape_config_files"), read_jobs);
}
