# The record kinds and decisive fields that this build reads, as `planarian journal kinds` prints.
exportdir = $(pkgdatadir)
export_DATA = data/journalKinds
CLEANFILES += data/journalKinds

data/journalKinds: core/model/record.h data/journal-kinds.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	printf '%s\n' '#include "core/model/record.h"' \
		'#define ROW(number, id, name, class, fields) @ number name fields' \
		'RECORD_KINDS(ROW)' | $(CC) -E -P -I. $(AM_CPPFLAGS) $(CPPFLAGS) - >$@.i && \
	$(AWK) -f $(srcdir)/data/journal-kinds.awk $@.i >$@.new && rm $@.i && mv $@.new $@
