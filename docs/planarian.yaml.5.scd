planarian.yaml(5)

# NAME

planarian.yaml - the settings and manifests of planariad

# SYNOPSIS

_/etc/planarian/planarian.yaml_++
_/etc/planarian/units.d/\*.yaml_, _\*.yml_, _\*.json_

# DESCRIPTION

Manifests declare _units_, the things to watch, and each unit's _probes_, the
ways to ask whether it works. The settings file is optional. A private instance
(*--home* _DIR_) keeps both under _DIR/config_.

```
units:
  service:web:
    systemd: nginx.service
    requires: [service:external:db]
    probes:
      health:
        http: http://127.0.0.1:8080/healthz
        establishes: [service:external:db]
  service:external:db:
    probes:
      reach: {tcp: db.internal:5432}
```

*planarian check* lists every mistake as _FILE_:_LINE_:_COLUMN_ with the likely
mend, and *planarian reload* applies the files. A configuration with a mistake
changes nothing. *check* alone also warns of what is valid but unlikely to be
meant, and fails if a command's program is missing. The daemon loads such a
probe and shows it as broken.

Run as root, planarian refuses a configuration that another user could change:
each file, and each folder and link on the way to it, must belong to root and be
writable by nobody else. A sticky folder such as _/tmp_ may lie on the way. A
group that may write _/usr/local_ itself, as *staff* may on some Debian systems,
counts as root there, since it already chooses what is on root's *PATH*.

Nor does root run such a program for *repair*, *notify*, *gc* or *build*: *check*
fails, and so does the command when its time comes. That covers a command's first
word, an interpreter's script, and each command before the first quote in a line
for the shell, where these are absolute paths. Run a user's script as that user,
with *runuser*(1).

# SYNTAX

Files are YAML or JSON, in UTF-8 or UTF-16. A manifest may hold several
documents. Hidden files are skipped. Keys and fixed words may be in any letter
case; ids and names are exact. A single value may stand for a list of one.

Anchors, aliases and merge keys work within a document. Top-level keys that
start with *x-* are ignored, as a place for anchors:

```
x-patient: &patient {timeout: 10s, fail_after: 3/5}
units:
  service:wiki:
    probes:
      page: {<<: *patient, http: http://127.0.0.1:3000/}
```

_duration_
	As in systemd: *500ms*, *2s*, *1min 30s*, *14d*. A bare number is seconds.

_size_
	*512*, *64KiB*, *2GB*. KB, MB and GB count in thousands; KiB, MiB, GiB and
	a bare K, M or G count in 1024s.

_boolean_
	*true* or *false*, *yes* or *no*, *on* or *off*.

_pattern_
	A Perl-compatible regular expression, sought anywhere in the answer. *^*
	and *$* match at each line. Write it in single quotes.

_command_
	A list of the program and its arguments, or one string for */bin/sh -c*.

_path_
	An absolute path.

For completion in an editor, *planarian schema* prints a JSON Schema. It is
installed as _manifest.schema.json_ and _settings.schema.json_ in
_/usr/share/planarian_.

# UNITS

*units:* _mapping_
	The units by id. An id is printable text without a space, a slash or a
	leading dash, and is defined once among all files. One that starts with
	*service:external:* stands for something that this machine depends on and
	never repairs. The ids *journal*, *core*, *closure*, *test-build* and
	*storage:generations* are taken.

A unit needs *systemd*, a probe, or both.

*systemd:* _name_
	The systemd unit whose state is evidence, and which is restarted.
	*.service* may be left out.

*probes:* _mapping_
	The probes by name. Names follow the rules for ids.

*description:* _text_
	A few words for people.

*scope:* system | user
	With *user* there is an instance _ID_@_UID_ for each user with a session,
	or _ID_@_UID_._SESSION_ for each seated session under *graphical-session*.
	A system unit cannot depend on one. Default: *system*.

*desired:* always | session | graphical-session | on-ac
	When the unit should be healthy. At other times it is inactive. Default:
	*always*.

	*device:* _mapping_
		As in *desired: {device: {subsystem: usb, ID_VENDOR_ID: "04b8"}}*:
		while a device of that subsystem has all those udev properties.

*requires:* _ids_
	The units that this one cannot work without. While one fails, the incident
	is about it, and this unit is not repaired.

*suspects:* _mapping_
	Units that may explain a failure, each with a confidence from 0 to 1. From
	0.7 an edge is followed like *requires*. An edge to an external unit cannot
	be weaker than that. Edges of either sort cannot form a cycle.

*repair:* _steps_
	What to try, in turn: *restart*, *reload*, *collect-garbage* or a command.
	Or *none*. Default: *restart* with *systemd*, else *none*.

	*command:* _command_
		Runs outside the sandbox: as root, or as the user of a user's unit,
		with *$PLANARIAN_UNIT* set.

*repair_timeout:* _duration_
	How long one step may take. Default: *5min*.

*budget:* _mapping_
	Once it is spent, planarian gives up and tells a person.

	*repairs:* _count_
		Default: *3*.

	*window:* _duration_
		How long each repair counts. Default: *10min*.

*grace:* _duration_
	After the unit starts, is repaired or becomes desired, and after a boot or
	a resume, failures do not count until the first pass or for this long. One
	that is written out also counts from when the daemon first sees the unit.
	Default: *60s*.

*cooling:* _duration_
	How long after healing a new failure belongs to the same incident.
	Default: *5min*.

*canonical:* _boolean_
	Whether the unit decides if a generation is good. Default: true for system
	units that are not external.

*disruptive:* _boolean_
	While the unit still runs, its repair waits for a game or a presentation to
	end, four hours at most. Default: *false*.

*repair_starting:* _boolean_
	Repair it even if it has not passed since it started. Default: *false*,
	which protects a database that is replaying its log.

## Built-in units

Each has one probe, *space*. To change one, define a unit with its id.

*device:fs-root*
	*/* must have the default *min_free*. Its repair is *collect-garbage*.

*device:fs-nix*
	The same for _/nix_, if the store is on a filesystem of its own.

*device:fs-boot*
	_/boot_, if it exists, must have 64 MB free.

*device:fs-journal*
	The journal's filesystem must have 64 MB free. Its repair is
	*collect-garbage*.

# PROBES

A probe has exactly one of the keys under *KINDS*, and any of these.

*role:* readiness | diagnostic
	A diagnostic probe is displayed and never counted. Default: *readiness*.

*timeout:* _duration_
	The deadline for the whole probe, from resolving to the last read. It may
	be longer than *per*, since attempts never overlap. A timeout leaves the
	unit unknown, not failed. Default: *2s*.

*per:* _duration_ | on-demand
	How often it runs, from *100ms* up. Default: the tick.

*per_on_battery:* _duration_ | on-demand
	Default: *per*.

*wakes_hardware:* _boolean_
	Without *per*, run it each minute, and each five minutes on battery.
	Default: *false*.

*stale_after:* _duration_
	How long a result counts. Default: three times *per*, plus *timeout*.

*expect:* _pattern_
	The answer must match.

*reject:* _pattern_
	The answer must not match.

*bytes_max:* _size_
	How much of the answer is kept and judged, up to 16 MiB. Default: *64KiB*.

*fail_after:* _count_ | _count_/_count_
	The failures in a row that open an incident, or with *3/5* three among the
	last five results. At most 32. Default: *2*.

*pass_after:* _count_
	The passes in a row that heal it. Default: *1*.

*warn_only:* _boolean_
	A failure becomes a warning, which is shown and notified but never
	repaired. Default: *false*.

*warn_slower_than:* _duration_
	A pass that takes longer becomes a warning.

*network:* _boolean_
	Whether it may use the network. Default: true for *http*, *tcp* and *dns*.

*groups:* _names_
	Supplementary groups that it needs, to open a socket or a file.

*side_effects:* measurement | none | audible | visible | remote-state-change | disk
	With any of the last four, the probe must have *role: diagnostic* and
	*per: on-demand*. Only with *disk* can a command write outside its private
	_/tmp_. Default: *measurement*.

*establishes:* _ids_
	The units on whose health the result depends. If a readiness probe names
	an external unit, its own unit needs that one in *requires*, or in
	*suspects* with 0.7 or more.

# KINDS

## http

*http:* _URL_
	Fetches it over a new connection, through at most five redirects. Headers
	and credentials never follow a redirect to another origin. The answer is
	the body.

*status:* _codes_
	Those that pass: *200*, *200-299*, *3xx*, or a list. A redirect whose code
	is listed is not followed. Default: *200-299*.

*method:* _name_
	Default: *GET*, or *POST* with a body.

*headers:* _mapping_
	Request headers by name.

*body:* _text_
	The request's body.

*json:* _mapping_
	The values that the body must hold, by JSON pointer, as in
	*{/status: UP, /queue/stuck: 0}*. Quote a number that is meant as text. A
	body longer than *bytes_max* is an error of the probe.

*unix_socket:* _path_ | @_name_
	Connect here and not to the URL's host.

*username:* _text_
	The user for basic authentication.

*password_file:* _path_
	A file with that user's password on one line.

*token_file:* _path_
	A file with a bearer token on one line.

*proxy:* _URL_
	An *http://* or *socks5://* proxy. The environment's is never used. Until
	the proxy opens a tunnel, relays an answer or says that it cannot reach the
	service, a failure or silence is its own and the outcome is *error*. So
	through an *http://* proxy, a hung *http://* service shows as such only if
	the proxy answers 504 within *timeout*.

## tcp

*tcp:* _HOST_:_PORT_ | _path_ | @_name_
	Connects to a port or a Unix socket. Quote an IPv6 address: *"[::1]:80"*.
	The kernel accepts connections for a frozen server, so add *expect*.

*send:* _text_
	Sent as it is, before *expect*. Use double quotes for *\\r\\n*.

*dialog:* _steps_
	A list of *{send:* _text_*}* and *{expect:* _pattern_*}*. Each pattern is
	sought after the previous match.

*tls:* _boolean_
	Speak TLS, 1.2 or later. Default: *false*.

## TLS, for http and tcp

The daemon reads these files and the secret ones when it loads the
configuration, so the sandbox needs no access to them. Reload after changing
one. Where another user controls a folder on the way, it follows the links beyond
that only to a file of that user's.

*ca_file:* _path_
	The authorities to trust, as PEM, in place of the system's.

*cert_file:* _path_
	A client certificate, as PEM.

*key_file:* _path_
	Its key, without a passphrase, unless it is in *cert_file*.

*server_name:* _name_
	The name to ask for and to verify. Default: the target's.

*verify:* _boolean_
	Whether the certificate must be valid. Default: *true*.

*cert_warn:* _duration_
	Warn when the verified chain expires within this time; *0* never warns.
	Default: *14d*.

## dns

*dns:* _name_
	With neither key below, resolves it as programs do, by the hosts file and
	the search domains. The answer is one record a line.

*type:* A | AAAA | CAA | CNAME | MX | NS | PTR | SOA | SRV | TXT
	The record to ask for.

*server:* _HOST_[:_PORT_]
	The name server to ask. Default: the machine's.

## dbus

*dbus:* _name_
	Pings the owner of the bus name, and never starts it.

*bus:* system | session | _address_
	*session* needs *scope: user*. An address starts with *unix:*. Default:
	*system*.

*path:* _path_
	The object. Default: the name, with slashes for its dots.

*interface:* _name_
	Default: the name.

*property:* _name_
	Read this in place of the ping. The answer is its value.

*method:* _name_
	Call this, without arguments, in place of the ping.

## file

*file:* _path_
	It must exist. The answer is its contents.

*max_age:* _duration_
	Fail if it was last modified longer ago. Once the probe has seen a change,
	setting the clock makes it neither older nor younger.

*min_size:* _size_
	Fail if it is smaller.

## filesystem

*filesystem:* _path_
	The filesystem that holds it must have space and inodes, and be writable.

*min_free:* _size_ | _percentage_
	Default: 2 GB, or 5% if that is more; under 8 GB in all, a quarter.

*min_free_inodes:* _count_ | _percentage_
	It does not apply where there is no fixed number, as on btrfs. Default: 1%,
	or 10,000 if that is less.

*read_only:* _boolean_
	Allow a read-only mount, to which the default minimums then do not apply.
	Default: *false*.

## process

*process:* _path_
	The process in this pid file must be alive. Its death is noticed at once,
	and a later process that gets its pid does not pass for it. If the process
	seems newer than the file when the probe first sees them, the probe only
	warns, since the clock may have been changed.

*max_memory:* _size_
	Fail if its resident memory is larger.

## link and route

Both read the kernel's tables and send nothing.

*link:* _interface_
	It must have a carrier, and an address that is not link-local unless it is
	a port of a bridge or a bond.

*route:* default | _address_
	There must be such a route.

## resource

*resource:* memory | swap | load | pressure
	The whole machine's use of it.

*max:* _size_ | _number_ | _percentage_
	Fail above this. Defaults: 90% of the memory, 80% of the swap, a one-minute
	load of 200% of the cores, and a pressure of 60%, which is the share of the
	last ten seconds in which some task waited for a core, memory or a disk.

## display

*display:* any | wayland | x11
	The session's display server must answer. The unit needs *scope: user* and
	*desired: graphical-session*.

## command

*command:* _command_
	Runs in the sandbox, with a read-only filesystem, a private _/tmp_, and no
	network unless it says so. Exit status 0 passes and any other fails, but
	126, 127 and death by a signal are errors of the probe. The answer is its
	output and its errors. It starts in */*, and gets half a core, 256 tasks and
	512 MiB.

*env:* _mapping_
	Environment variables, beside *PATH*, *LANG*, *HOME*, *USER* and *LOGNAME*.
	A *PATH* here is also where the program is sought.

*processes:* _boolean_
	Whether it sees the machine's processes. Default: true if it uses *pgrep*,
	*pidof*, *ps*, *pstree*, *top* or *check_procs*.

*exit_codes:* plain | monitoring
	With *monitoring*, as for Nagios plugins, 1 warns and 3 is an error.
	Default: *plain*.

# SETTINGS

```
tick: 5s
notify:
  - webhook: https://hooks.example/planarian
maintenance:
  - {days: sun, start: "02:00", duration: 2h, time_zone: Europe/Berlin}
```

*tick:* _duration_
	How often conditions are evaluated, and probes run by default. Default:
	*5s*.

*mode:* repair | observe
	With *observe*, decide and report but change nothing. Default: *repair*.

*builtin_units:* _boolean_
	Whether to have the built-in units. One that a manifest names exists
	regardless. Default: *true*.

*overload:* _percentage_
	Above this pressure, timeouts are laid to the machine and not to a
	service. Default: *90%*.

*sandbox:* _mapping_
	*user:* _name_
		The account that probes run as. Default: *planarian-probe*.

*journal:* _mapping_
	*size:* _size_
		The space reserved for it, from 256 KiB to 4 GiB. Default: *64MiB*.

*notify:* _list_
	Whom to tell. Each entry has one of these:

	*command:* _command_
		Runs as root, with the notice as JSON on standard input.

	*webhook:* _URL_
		Gets it by POST, from the sandbox. The entry also takes *headers*, *username*,
		*password_file*, *token_file*, *proxy* and the TLS keys but
		*cert_warn*.

*maintenance:* _list_
	Weekly windows in which nothing is repaired. A fault that outlasts one is
	reported at its end.

	*days:* _days_
		Those on which it starts: *[sat, sun]*, *mon-fri*. Default:
		*mon-sun*.

	*start:* _HH_:_MM_
		By the local clock. A start that summer time skips happens an hour
		later; one that it repeats happens the first time.

	*duration:* _duration_
		Elapsed time, a week at most.

	*time_zone:* _zone_
		Default: the machine's.

	*units:* _ids_
		Default: all.

*report:* _mapping_
	The signed health report.

	*per:* _duration_
		How often it is written. Default: *60s*.

	*profile:* minimal | standard | full
		How much it discloses. Widening it needs an administrator's
		approval. Default: *minimal*.

*generations:* _mapping_
	*backend:* none | directory | nix
		A *directory* generation is a folder with an executable _activate_.
		Default: *nix* on NixOS, else *none*.

	*baseline:* _path_
		The directory generation that runs before the first change.

	*profile:* _path_
		The Nix profile. Default: the system's.

	*override_file:* _path_
		Where an override that passed its checks is kept.

	*build:* _command_
		Builds *$PLANARIAN_OVERRIDE* into a generation at *$PLANARIAN_OUT*.

	*settle:* _duration_
		How long a change must stay healthy. Default: *30s*.

	*timeout:* _duration_
		For checking, and for each step but building and collecting.
		Default: *5min*.

	*build_timeout:* _duration_
		For those two. Default: *2h*.

	*lease:* _duration_
		How long the daemon may be silent during a change before the
		watchdog reverts it. Default: *15s*.

*gc:* _list_
	What *collect-garbage* runs beside the backend's collector.

	*command:* _command_
		Runs as root.

*boot:* _mapping_
	*ready_timeout:* _duration_
		How long a new generation has to pass its probes. Default: *5min*.

	*confirm_after:* _duration_
		When a healthy boot makes its generation known good. Default:
		*10min*.

	*directory:* _path_
		The boot partition, or the folder of _grub.cfg_. Default: detected.

	*closure:* _path_
		A list of what may run early in the boot, for a machine without
		generations.

	*signing_key:* _path_
		The public key, as PEM, that the daemon's signature is checked
		against.

	*signature:* _path_
		The signature of the daemon's executable.

# LIMITS

- 16 MiB a file, and 32 levels of nesting.
- 100,000 probes and 512 MiB of memory, once aliases are expanded.
- 128 bytes for an id or a name, 128 KiB for a text, 1 MiB for a secret or TLS
  file.
- 1,000 entries in a list or mapping, other than units, probes and edges.

# SEE ALSO

*planarian*(1), *planariad*(8), *pcre2syntax*(3)
