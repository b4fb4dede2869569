planariad(8)

# NAME

planariad - watch this machine's services, and repair them

# SYNOPSIS

*planariad* [*--home* _DIR_]

# DESCRIPTION

*planariad* runs the probes that *planarian.yaml*(5) describes, finds the cause of a failure,
repairs within a budget and tells a person. It journals each decision before acting on it.
*planarian*(1) talks to it.

It stays in the foreground, and logs to standard error or to systemd's journal. As root, it runs
probes as the user _planarian-probe_, and does not start if that user is missing or if another user
can change its configuration.

# OPTIONS

*--home* _DIR_
	Run a private instance, with _DIR_/config, _DIR_/state and _DIR_/run in place of the folders
	below. *PLANARIAN_HOME* does the same.

*--help*, *--version*
	Print that, and exit.

# SIGNALS

*SIGHUP*
	Reload. A configuration with a mistake is logged, and the running one kept.

*SIGTERM*, *SIGINT*
	Stop. A repair command under way goes on, and the next daemon adopts it.

# FILES

_/etc/planarian/planarian.yaml_, _/etc/planarian/units.d/_
	Settings and manifests.

_/var/lib/planarian/_
	The journal, the last manifest that was pushed, and the key that signs reports.

_/run/planarian/_
	_socket_, _report.json_, the public key that verifies it, and _metrics.prom_.

# ENVIRONMENT

*PLANARIAN_DEBUG*
	If set, log more.

# EXIT STATUS

0 after a clean stop, 64 for bad usage, 66 if the journal cannot be opened or is in use, 77 without
the right to its folders, 78 for a bad configuration, and 2 otherwise.

# SEE ALSO

*planarian*(1), *planarian.yaml*(5), *planarian-watchdog*(8)
