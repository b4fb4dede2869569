# The man pages. Each is made from PAGE.scd.

man_pages = docs/planarian.1 docs/planariad.8 docs/planarian-watchdog.8 docs/planarian.yaml.5

nodist_man_MANS = $(man_pages)
CLEANFILES += $(man_pages)

$(man_pages): %: %.scd
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SCDOC) <$< >$@.new && mv $@.new $@
