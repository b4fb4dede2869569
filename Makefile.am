AM_CPPFLAGS = -include config.h -I$(srcdir) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DPKGDATADIR='"$(pkgdatadir)"' -DPCRE2_CODE_UNIT_WIDTH=8 \
	$(COMMON_CFLAGS) $(CORE_CFLAGS) $(WORKER_CFLAGS) $(CLI_CFLAGS) $(TEST_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fstack-protector-strong -ffunction-sections -fdata-sections \
	-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wpointer-arith -Wimplicit-fallthrough -Wno-unused-parameter -Wno-missing-field-initializers \
	$(MODE_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,--gc-sections -Wl,-z,relro -Wl,-z,now
ARFLAGS = cr

include sources.mk

noinst_LIBRARIES = libbase.a libsandbox.a libjournal.a libprober.a libworker.a libcore.a libcli.a

# libcurl, c-ares and libnl stay out of every program that runs as root.
core_libs = libcore.a libprober.a libsandbox.a libjournal.a libbase.a $(CORE_LIBS) $(COMMON_LIBS)
worker_libs = libworker.a libprober.a libsandbox.a libbase.a $(WORKER_LIBS) $(COMMON_LIBS)

if HAVE_TESTS
check_PROGRAMS = tests/unit gym/gym
TESTS = tests/unit
else
check-local:
	@echo "make check needs Check and SQLite: install them and configure again" >&2; exit 1
endif
tests_unit_LDADD = libcli.a libworker.a $(core_libs) $(WORKER_LIBS) $(CLI_LIBS) $(TEST_LIBS) -lm
gym_gym_LDADD = $(core_libs) $(WORKER_LIBS) $(TEST_LIBS) -lm
AM_TESTS_ENVIRONMENT = export PLANARIAN_SOURCE='$(abs_srcdir)';

CLEANFILES =
include data/local.mk
include docs/local.mk
include tests/fuzz/local.mk

# The flags that clang-tidy needs.
print-cppflags:
	@printf '%s\n' $(DEFS) -I$(abs_builddir) -I$(abs_srcdir) $(AM_CPPFLAGS) -std=gnu11
.PHONY: print-cppflags
