/* core/manifest/keys.c: every key of a manifest and of the settings.
 *
 * A row is the name, the type, the field, the default, a line of help, and then anything else. */
#include "core/manifest/keys.h"

#include "base/parse.h"
#include "sandbox/sandbox.h"

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define KEYS(...) .keys = ((const Key[]){__VA_ARGS__, {0}})

#define SPEC(field) offsetof(ProbeDraft, spec.field)
#define PROBE(field) offsetof(ProbeDraft, config.field)
#define UNIT(field) offsetof(UnitDraft, config.field)
#define WINDOW(field) offsetof(MaintenanceWindow, field)
#define SETTING(field) offsetof(Settings, field)
#define GENERATIONS(field) SETTING(changes.generations.field)

#define TLS_KINDS (KIND(HTTP) | KIND(TCP))

/* clang-format off */

/* The keys that a webhook shares with an http probe. */
#define REQUEST_KEYS                                                                               \
    {"headers", &type_header, SPEC(headers), NULL,                                                 \
     "Request headers, by name.", FORM_NAMED, .kinds = KIND(HTTP)},                                \
    {"username", &type_text, SPEC(username), NULL,                                                 \
     "The user for basic authentication.", .kinds = KIND(HTTP)},                                   \
    {"password_file", &type_secret_file, SPEC(password), NULL,                                     \
     "A file that holds that user's password.", .kinds = KIND(HTTP), .aliases = "password"},       \
    {"token_file", &type_secret_file, SPEC(token), NULL,                                           \
     "A file that holds a bearer token.", .kinds = KIND(HTTP),                                     \
     .aliases = "token bearer_token bearer_token_file"},                                           \
    {"proxy", &type_proxy, SPEC(proxy), NULL,                                                      \
     "A proxy to go through. The environment's is never used.", .kinds = KIND(HTTP),               \
     .aliases = "proxy_url"},                                                                      \
    {"ca_file", &type_certificate_file, SPEC(ca_pem), NULL,                                        \
     "The authorities to trust, as PEM, in place of the system's.", .kinds = TLS_KINDS},           \
    {"cert_file", &type_certificate_file, SPEC(cert_pem), NULL,                                    \
     "A client certificate, as PEM.", .kinds = TLS_KINDS},                                         \
    {"key_file", &type_key_file, SPEC(key_pem), NULL,                                              \
     "The client certificate's key, as PEM.", .kinds = TLS_KINDS},                                 \
    {"server_name", &type_host, SPEC(server_name), NULL,                                           \
     "The name to ask for and to verify, if not the target's.", .kinds = TLS_KINDS,                \
     .aliases = "sni"},                                                                            \
    {"verify", &type_flag, SPEC(verify), "true",                                                   \
     "Whether the server's certificate must be valid.", .kinds = TLS_KINDS,                        \
     .aliases = "insecure insecure_skip_verify"}

static const Key probe_keys[] = {
    {"http", &type_url, SPEC(target), NULL,
     "Fetch this URL.", .kinds = KIND(HTTP), .aliases = "url https"},
    {"tcp", &type_endpoint, SPEC(target), NULL,
     "Connect to this HOST:PORT or socket.", .kinds = KIND(TCP), .aliases = "port socket"},
    {"dns", &type_host, SPEC(target), NULL,
     "Look up this name.", .kinds = KIND(DNS)},
    {"dbus", &type_bus_name, SPEC(target), NULL,
     "Ask the owner of this bus name.", .kinds = KIND(DBUS)},
    {"file", &type_path, SPEC(target), NULL,
     "This file must exist.", .kinds = KIND(FILE)},
    {"filesystem", &type_path, SPEC(target), NULL,
     "The filesystem at this path must have room.", .kinds = KIND(FILESYSTEM),
     .aliases = "disk fs mount"},
    {"process", &type_path, SPEC(target), NULL,
     "The process in this pid file must be alive.", .kinds = KIND(PROCESS), .aliases = "pidfile"},
    {"display", &type_choice_text, SPEC(target), NULL,
     "The session's display server must answer.", .kinds = KIND(DISPLAY),
     CHOICES("any", "wayland", "x11")},
    {"link", &type_interface, SPEC(target), NULL,
     "This interface must have a carrier and an address.", .kinds = KIND(LINK)},
    {"route", &type_route, SPEC(target), NULL,
     "There must be a default route, or one to this address.", .kinds = KIND(ROUTE)},
    {"resource", &type_choice_text, SPEC(target), NULL,
     "The machine's use of this must stay within max.", .kinds = KIND(RESOURCE),
     CHOICES("memory", "swap", "load", "pressure")},
    {"command", &type_command, SPEC(argv), NULL,
     "Run this in the sandbox; exit status 0 passes.", .kinds = KIND(COMMAND),
     .aliases = "exec cmd run script"},

    {"role", &type_choice, PROBE(role), "readiness",
     "A diagnostic probe is displayed and never counted.", CHOICES("readiness", "diagnostic")},
    {"timeout", &type_duration, SPEC(timeout), "2s",
     "The deadline for the whole probe.", .min = USEC_PER_MSEC, .max = USEC_PER_DAY},
    {"per", &type_per, PROBE(per), NULL,
     "How often it runs; by default each tick.", .min = 100 * USEC_PER_MSEC,
     .aliases = "interval every period frequency"},
    {"per_on_battery", &type_per, PROBE(per_on_battery), NULL,
     "How often it runs on battery.", .min = 100 * USEC_PER_MSEC},
    {"stale_after", &type_duration, PROBE(stale_after), NULL,
     "How long a result counts; by default three intervals and the timeout.", .min = USEC_PER_MSEC},
    {"bytes_max", &type_size, SPEC(bytes_max), "64KiB",
     "How much of the answer is kept and judged.", .min = 1, .max = 16 * MIB,
     .aliases = "max_bytes"},
    {"expect", &type_pattern, SPEC(expect), NULL,
     "A regular expression that the answer must match.", .aliases = "match contains content"},
    {"reject", &type_pattern, SPEC(reject), NULL,
     "A regular expression that the answer must not match."},
    {"fail_after", &type_fail_after, offsetof(ProbeDraft, config), "2",
     "Failures in a row, or a share such as 3/5, that open an incident.",
     .aliases = "retries fall failureThreshold"},
    {"pass_after", &type_count, PROBE(pass_after), "1",
     "Passes in a row that heal an incident.", .min = 1, .max = 32,
     .aliases = "rise successThreshold"},
    {"warn_only", &type_flag, SPEC(warn_only), "false",
     "Turn a failure into a warning, which is never repaired."},
    {"warn_slower_than", &type_duration, SPEC(warn_slower_than), NULL,
     "Turn a pass that takes longer into a warning.", .min = 1},
    {"network", &type_flag, SPEC(network), NULL,
     "Whether it may use the network; by default only http, tcp and dns do."},
    {"groups", &type_words, SPEC(groups), NULL,
     "Supplementary groups that it needs.", FORM_LIST},
    {"side_effects", &type_choice, PROBE(side_effects), "measurement",
     "What running it does beyond measuring.",
     CHOICES("measurement", "none", "audible", "visible", "remote-state-change", "disk")},
    {"wakes_hardware", &type_flag, offsetof(ProbeDraft, wakes_hardware), "false",
     "Run it each minute by default, and each five on battery."},
    {"establishes", &type_unit_id, PROBE(establishes), NULL,
     "The units on whose health its result depends.", FORM_LIST},

    {"status", &type_status, SPEC(status), NULL,
     "The status codes that pass; by default 200-299.", FORM_LIST, .kinds = KIND(HTTP),
     .aliases = "code status_code valid_status_codes"},
    {"method", &type_http_method, SPEC(method), NULL,
     "The request's method; by default GET, or POST with a body.", .kinds = KIND(HTTP)},
    {"body", &type_text, SPEC(body), NULL,
     "The request's body.", .kinds = KIND(HTTP)},
    {"json", &type_json, SPEC(json), NULL,
     "The values that the answer must hold, by JSON pointer.", FORM_NAMED, .kinds = KIND(HTTP)},
    {"unix_socket", &type_socket, SPEC(unix_socket), NULL,
     "Connect to this socket and not to the URL's host.", .kinds = KIND(HTTP)},
    REQUEST_KEYS,
    {"cert_warn", &type_duration, SPEC(cert_warn), "14d",
     "Warn when the certificate expires within this time.", .kinds = TLS_KINDS},

    {"tls", &type_flag, SPEC(tls), "false",
     "Speak TLS on the connection.", .kinds = KIND(TCP), .aliases = "ssl"},
    {"send", &type_text, offsetof(ProbeDraft, send), NULL,
     "Text to send once connected.", .kinds = KIND(TCP)},
    {"dialog", &type_exchange, SPEC(dialog), NULL,
     "A longer exchange, step by step.", FORM_LIST, .kinds = KIND(TCP),
     .aliases = "query_response", KEYS(
        {"send", &type_text, offsetof(Exchange, send), NULL, "Text to send."},
        {"expect", &type_pattern, offsetof(Exchange, expect), NULL, "A pattern to wait for."})},

    {"type", &type_choice_text, SPEC(type), NULL,
     "The type of record to ask for.", .kinds = KIND(DNS),
     CHOICES("A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT")},
    {"server", &type_server, SPEC(server), NULL,
     "The name server to ask; by default the machine's.", .kinds = KIND(DNS)},

    {"bus", &type_bus, SPEC(bus), NULL,
     "system (the default), session, or a bus's address.", .kinds = KIND(DBUS)},
    {"path", &type_bus_path, SPEC(path), NULL,
     "The object to ask.", .kinds = KIND(DBUS)},
    {"interface", &type_bus_interface, SPEC(interface), NULL,
     "The interface of the property or method.", .kinds = KIND(DBUS)},
    {"property", &type_bus_member, SPEC(property), NULL,
     "A property to read in place of a ping.", .kinds = KIND(DBUS)},
    {"method", &type_bus_member, SPEC(method), NULL,
     "A method without arguments to call in place of a ping.", .kinds = KIND(DBUS)},

    {"max_age", &type_duration, SPEC(max_age), NULL,
     "Fail if the file was last modified longer ago.", .kinds = KIND(FILE), .min = 1},
    {"min_size", &type_size, SPEC(min_size), NULL,
     "Fail if the file is smaller.", .kinds = KIND(FILE)},

    {"min_free", &type_size_or_share, SPEC(min_free), NULL,
     "The space that must be free; by default 2GB, or 5% if that is more.",
     .kinds = KIND(FILESYSTEM), .max = 100},
    {"min_free_inodes", &type_count_or_share, SPEC(min_free_inodes), NULL,
     "The inodes that must be free.", .kinds = KIND(FILESYSTEM), .max = 100},
    {"read_only", &type_flag, SPEC(read_only), "false",
     "The filesystem is meant to be mounted read-only.", .kinds = KIND(FILESYSTEM)},

    {"max_memory", &type_size, SPEC(max_memory), NULL,
     "Fail if the process holds more memory.", .kinds = KIND(PROCESS), .min = 1},

    {"max", &type_size_or_share, SPEC(max), NULL,
     "Fail above this size, load or percentage.", .kinds = KIND(RESOURCE)},

    {"env", &type_environment, SPEC(env), NULL,
     "Environment variables, by name.", FORM_NAMED, .kinds = KIND(COMMAND),
     .aliases = "environment"},
    {"processes", &type_flag, SPEC(sees_processes), NULL,
     "Whether it sees the machine's processes; by default if it uses pgrep, ps or the like.",
     .kinds = KIND(COMMAND)},
    {"exit_codes", &type_choice_flag, SPEC(monitoring_exit_codes), "plain",
     "With monitoring, exit status 1 warns and 3 is an error.", .kinds = KIND(COMMAND),
     CHOICES("plain", "monitoring")},
    {0},
};

static const Key unit_keys[] = {
    {"systemd", &type_systemd_unit, UNIT(systemd), NULL,
     "The systemd unit whose state is evidence, and which is restarted.",
     .aliases = "service unit"},
    {"probes", &type_probe, 0, NULL,
     "The unit's probes, by name.", FORM_NAMED, .unbounded = true, .keys = probe_keys,
     .aliases = "checks check healthcheck"},
    {"description", &type_text, UNIT(description), NULL,
     "A few words for people."},
    {"scope", &type_choice_flag, UNIT(user_scope), "system",
     "With user, there is an instance for each user who is logged in.", CHOICES("system", "user")},
    {"desired", &type_desired, UNIT(desired), "always",
     "When the unit should be healthy.",
     CHOICES("always", "session", "graphical-session", "on-ac"), KEYS(
        {"device", &type_device_property, UNIT(device), NULL,
         "While a device with this subsystem and these udev properties is present.", FORM_NAMED})},
    {"requires", &type_requirement, 0, NULL,
     "The units that this one cannot work without.", FORM_LIST, .unbounded = true,
     .aliases = "depends depends_on dependencies needs after wants"},
    {"suspects", &type_suspect, 0, NULL,
     "Units that may explain a failure, each with a confidence; followed from 0.7.", FORM_NAMED,
     .unbounded = true},
    {"repair", &type_repair_step, 0, NULL,
     "The steps to try in turn; by default a restart of the systemd unit.", FORM_LIST,
     .aliases = "restart action", CHOICES("restart", "reload", "collect-garbage", "none"), KEYS(
        {"command", &type_command, offsetof(RepairStep, argv), NULL,
         "Run this, outside the sandbox.", .required = true})},
    {"repair_timeout", &type_duration, UNIT(repair_timeout), "5min",
     "How long one repair step may take.", .min = USEC_PER_MSEC},
    {"budget", &type_section, 0, NULL,
     "How often the unit may be repaired.", KEYS(
        {"repairs", &type_count, UNIT(budget_repairs), "3",
         "The repairs allowed within the window.", .max = 1000},
        {"window", &type_duration, UNIT(budget_window), "10min",
         "How long a repair counts against the budget.", .min = USEC_PER_MSEC})},
    {"grace", &type_duration, UNIT(grace), "60s",
     "How long after a start failures do not count, until the first pass.",
     .aliases = "start_period initialDelaySeconds"},
    {"cooling", &type_duration, UNIT(cooling), "5min",
     "How long after healing a new failure belongs to the same incident."},
    {"canonical", &type_flag, UNIT(canonical), NULL,
     "Whether it decides if a generation is good; by default local system units do."},
    {"disruptive", &type_flag, UNIT(disruptive), "false",
     "While the unit still runs, defer its repair if someone is playing or presenting."},
    {"repair_starting", &type_flag, UNIT(repair_starting), "false",
     "Repair it even if it has not passed since it started."},
    {0},
};

const Key manifest_keys[] = {
    {"units", &type_unit, 0, NULL,
     "The things to watch, by id.", FORM_NAMED, .unbounded = true, .keys = unit_keys,
     .aliases = "services"},
    {0},
};

const Key settings_keys[] = {
    {"tick", &type_duration, SETTING(tick), "5s",
     "How often conditions are evaluated, and probes run by default.",
     .min = 10 * USEC_PER_MSEC, .max = USEC_PER_DAY, .aliases = "interval"},
    {"mode", &type_choice_flag, SETTING(observe_only), "repair",
     "With observe, decide and report but change nothing.", CHOICES("repair", "observe")},
    {"builtin_units", &type_flag, SETTING(builtin_units), "true",
     "Watch the root, boot, Nix and journal filesystems."},
    {"overload", &type_percentage, SETTING(overload), "90%",
     "Above this pressure, timeouts are laid to the machine and not to a service."},
    {"sandbox", &type_section, 0, NULL,
     "Where probes run.", KEYS(
        {"user", &type_word, SETTING(sandbox_user), SANDBOX_USER,
         "The account that probes run as."})},
    {"journal", &type_section, 0, NULL,
     "The record of decisions.", KEYS(
        {"size", &type_size, SETTING(journal_size), "64MiB",
         "The space reserved for it.", .min = 256 * KIB, .max = 4 * GIB})},
    {"notify", &type_notify_target, 0, NULL,
     "Whom to tell of incidents.", FORM_LIST, KEYS(
        {"command", &type_root_command, SPEC(argv), NULL,
         "Run this with the notice as JSON on standard input."},
        {"webhook", &type_url, SPEC(target), NULL,
         "Post the notice as JSON to this URL.", .aliases = "url http"},
        REQUEST_KEYS)},
    {"maintenance", &type_window, 0, NULL,
     "Weekly times when nothing is repaired.", FORM_LIST, KEYS(
        {"days", &type_weekdays, WINDOW(weekdays), "mon-sun",
         "The days on which the window starts.", FORM_LIST},
        {"start", &type_time_of_day, WINDOW(start_minute), NULL,
         "When it starts, as HH:MM.", .required = true},
        {"duration", &type_duration, WINDOW(duration), NULL,
         "How long it lasts, in elapsed time.", .required = true,
         .min = USEC_PER_SEC, .max = 7 * USEC_PER_DAY},
        {"time_zone", &type_time_zone, WINDOW(time_zone), NULL,
         "The zone of the start; by default the machine's.", .aliases = "tz"},
        {"units", &type_unit_id, WINDOW(units), NULL,
         "The units that it covers; by default all.", FORM_LIST})},
    {"report", &type_section, 0, NULL,
     "The signed health report.", KEYS(
        {"per", &type_duration, SETTING(report.per), "60s",
         "How often it is written.", .min = 100 * USEC_PER_MSEC},
        {"profile", &type_choice, SETTING(report.profile), "minimal",
         "How much it discloses.", CHOICES("minimal", "standard", "full")})},
    {"generations", &type_section, 0, NULL,
     "How the system is changed and reverted.", KEYS(
        {"backend", &type_choice, GENERATIONS(backend), NULL,
         "What a generation is; by default nix on NixOS, and none elsewhere.",
         CHOICES("none", "directory", "nix")},
        {"baseline", &type_path, GENERATIONS(baseline), NULL,
         "The directory generation that runs before the first change."},
        {"profile", &type_path, GENERATIONS(profile), NULL,
         "The Nix profile; by default the system's."},
        {"override_file", &type_path, GENERATIONS(override_file), NULL,
         "Where an override that passed its checks is kept."},
        {"build", &type_root_command, GENERATIONS(build), NULL,
         "Builds $PLANARIAN_OVERRIDE into a generation at $PLANARIAN_OUT."},
        {"settle", &type_duration, GENERATIONS(settle), "30s",
         "How long a change must stay healthy."},
        {"timeout", &type_duration, GENERATIONS(timeout), "5min",
         "How long checking may take, and each step but building and collecting.",
         .min = USEC_PER_MSEC},
        {"build_timeout", &type_duration, GENERATIONS(build_timeout), "2h",
         "How long building or collecting garbage may take.", .min = USEC_PER_MSEC},
        {"lease", &type_duration, GENERATIONS(lease), "15s",
         "How long the daemon may be silent in a change before the watchdog reverts it.",
         .min = 500 * USEC_PER_MSEC})},
    {"gc", &type_collector, 0, NULL,
     "What else to run when garbage is collected.", FORM_LIST, KEYS(
        {"command", &type_root_command, 0, NULL, "Run this, as root.", .required = true})},
    {"boot", &type_section, 0, NULL,
     "How a boot is judged.", KEYS(
        {"ready_timeout", &type_duration, SETTING(boot.ready_timeout), "5min",
         "How long a new generation has to pass its probes at boot.", .min = USEC_PER_SEC},
        {"confirm_after", &type_duration, SETTING(boot.confirm_after), "10min",
         "How long after the boot a healthy generation becomes known good."},
        {"directory", &type_path, SETTING(boot.directory), NULL,
         "The boot partition, or the folder of grub.cfg; by default it is detected."},
        {"closure", &type_path, SETTING(boot.closure), NULL,
         "A list of what may run early in the boot, for a machine without generations."},
        {"signing_key", &type_path, SETTING(boot.signing_key), NULL,
         "The public key, as PEM, that the daemon's signature is checked against."},
        {"signature", &type_path, SETTING(boot.signature), NULL,
         "The signature of the daemon's executable."})},
    {0},
};
