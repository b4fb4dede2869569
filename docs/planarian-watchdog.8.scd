planarian-watchdog(8)

# NAME

planarian-watchdog - finish a system change whose daemon has died or hangs

# SYNOPSIS

*planarian-watchdog* [*--home* _DIR_] [*--once*]

# DESCRIPTION

*planariad*(8) renews a lease in the journal while it works on a change.
*planarian-watchdog* follows the journal, and sleeps while there is no lease. If
one runs out, it kills a daemon that still holds the journal, takes the journal's
lock and raises the transaction's epoch. It then rejects a change that has touched
nothing, completes one that was promoted, and reverts any other, and lets go of
the lock.

It writes nothing without the lock. If the daemon cannot be killed, or the journal
cannot be written, it logs that and sends a notice with the event "watchdog". It
logs an Integrity failure of the journal, and then leaves the journal alone.

Its unit is started with the daemon's.

# OPTIONS

*--home* _DIR_
	Watch the private instance in _DIR_. The default is *$PLANARIAN_HOME*.

*--once*
	Look once, take over if a lease has run out, and exit.

# EXIT STATUS

0, or 64 for bad usage. With *--once*, also 65 for an Integrity failure, 66 if
there is no journal and 77 if it cannot be read.

# SEE ALSO

*planariad*(8), *planarian*(1), *planarian.yaml*(5)
