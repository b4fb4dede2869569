# Units, accounts and examples that are installed with the programs.

# systemd looks in these under both /usr and /usr/local.
systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
tmpfilesdir = $(prefix)/lib/tmpfiles.d
examplesdir = $(pkgdatadir)/examples

systemdunit_DATA = data/planariad.service
sysusers_DATA = data/sysusers/planarian.conf
tmpfiles_DATA = data/tmpfiles/planarian.conf
examples_DATA = data/examples/web.yaml

# Each of these is made from FILE.in, with the installed paths filled in.
generated = data/planariad.service
CLEANFILES += $(generated)

include data/boot.mk

$(generated): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|@bindir[@]|$(bindir)|g' \
		-e 's|@sbindir[@]|$(sbindir)|g' -e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g' $< >$@

# An install into the running system is ready to start. Any other leaves the system alone.
install-data-hook:
	@case "$(DESTDIR):$(prefix):$$(id -u)" in :/usr:0 | :/usr/local:0) \
		if test -d /run/systemd/system; then \
			systemd-sysusers planarian.conf && systemd-tmpfiles --create planarian.conf && \
			systemctl daemon-reload && echo "Start it: systemctl enable --now planariad"; \
		fi ;; \
	esac

include data/fleet.mk
include data/schema.mk
examples_DATA += data/examples/graphical-session.yaml
include data/journal.mk
include data/changes.mk
