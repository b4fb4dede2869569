planarian(1)

# NAME

planarian - look at a self-healing machine, and step in

# SYNOPSIS

*planarian* _COMMAND_ [_OPTION_...] [_ARGUMENT_...]

# DESCRIPTION

Most commands ask *planariad*(8). Anyone may read statuses. Details, and whatever changes anything,
are for root and the group _planarian-admin_; users may inspect, probe, hold and suppress their own
units.

A _UNIT_ is its id, the id without "service:", or its systemd unit. Durations are written as in
systemd: 500ms, 90s, "1h 30min".

Every command takes *--json*, *--home* _DIR_, *--version* and *--help*, which lists its other options.

# GETTING STARTED

*check* [_FILE_...] [*--portable*]
	Validate the configuration, or those manifests; with *--portable*, for another machine.

*discover*
	Print a manifest for this machine's services and filesystems.

*import monit* _FILE_, *import blackbox* _FILE_
	Print a manifest for that configuration, and list what could not be carried over.

*doctor*
	Show which protections hold here, and how to get the others.

*schema* [*--settings*]
	Print the JSON Schema of a manifest, or of the settings.

# LOOKING

*status* [_UNIT_] [*--all*]
	Show every unit, worst first, or one unit's probes. Of more than 100 units, a terminal
	gets one screen unless you add *--all*. With a unit, only the holds on it and on the machine
	are shown.

*explain* _UNIT_
	Say what is wrong, what was tried, and what happens next.

*probe run* [_UNIT_[/_PROBE_]...] [*--output*]
	Run probes now. With *--manifest* _FILE_, or http://, https:// and tcp:// targets and
	*--timeout*, it needs no daemon.

*incidents* [*--all*], *history* [_UNIT_]
	List incidents; tell what happened.

*watch*, *graph* [*--dot*]
	Follow the units live; draw their dependencies.

*sessions*
	Show logins, foreground signals, power and devices.

# STEPPING IN

*reload*
	Load the configuration again.

*repair* _UNIT_, *clear* _UNIT_
	Run the next repair step now; refill the budget.

*hold* [_UNIT_] [*--for* _DURATION_], *release* [_UNIT_]
	Pause unasked changes to a unit or the machine; end that. These and the next take *--reason*.

*suppress* _UNIT_ [*--for* _DURATION_ | *--until-boot*], *lift* _UNIT_
	Stop a unit and keep it stopped; end that and start it.

*desired accept* _FILE_ *--sequence* _N_
	Take a manifest from an outside source.

*acknowledge* _INCIDENT_
	Accept a finding of the boot report.

# CHANGING THE SYSTEM

*apply* _GENERATION_ | *--override* _FILE_ [*--boot*], *rollback*
	Change to a generation, and go back unless the probes pass; go back by hand.

*generations*, *generations accept*, *transactions*
	List generations; take the running one as the baseline; list changes.

*approvals*, *approve* _ID_, *deny* _ID_
	List and answer what waits for an administrator.

*resolve* _TRANSACTION_ *--as-committed* | *--as-reverted* | *--manual-repaired*
	Clear the interlock that a failed revert has set.

*gc*
	Collect garbage now.

# RECORDS AND REPORTS

*journal show*, *journal verify*, *journal kinds*
	Print the records; check the chain; list what this build reads. These need no daemon, and
	the first two need root.

*journal init*, *journal compact*, *journal recover*
	Reserve the journal; checkpoint it; start a new chain after an Integrity failure.

*report*, *report key*, *report verify* _FILE_ *--key* _FILE_ [*--witness* _FILE_]
	Print a signed health report, or its public key; check one.

*boot-report*, *metrics*
	Show this boot's findings; print figures for Prometheus.

# EXIT STATUS

[[ 0
:[ Healthy, or done
|  1
:  A warning, or degraded
|  2
:  Failed, or reverted
|  3
:  Unknown, or starting
|  64
:  Bad usage, or a request that does not apply
|  65
:  Integrity failure
|  66
:  No journal
|  69
:  No daemon
|  75
:  Waiting for approval
|  77
:  Denied
|  78
:  Bad configuration

Of several units or probes, 2 outranks 1, which outranks 3.

# ENVIRONMENT

*PLANARIAN_HOME*
	As *--home*: use the private instance in that folder.

*NO_COLOR*
	If set, use no colour on a terminal.

# SEE ALSO

*planariad*(8), *planarian.yaml*(5), *planarian-watchdog*(8)
