# The JSON Schemas for editors, as the program prints them. A cross build cannot run it.

schemadir = $(pkgdatadir)
if !CROSS_COMPILING
nodist_schema_DATA = data/manifest.schema.json data/settings.schema.json
CLEANFILES += $(nodist_schema_DATA)
endif

data/manifest.schema.json: planarian$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./planarian schema >$@.new && mv $@.new $@

data/settings.schema.json: planarian$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./planarian schema --settings >$@.new && mv $@.new $@
