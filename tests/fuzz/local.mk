# The fuzz targets: under libFuzzer for ./dev fuzz, and on their seeds alone for every test run.

fuzz_sources = \
	tests/fuzz/fuzz.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/script.c \
	tests/fuzz/script.h \
	tests/fuzz/sow.c \
	tests/fuzz/stand-ins.c \
	tests/fuzz/stand-ins.h \
	tests/fuzz/target-blackbox.c \
	tests/fuzz/target-boot.c \
	tests/fuzz/target-dns.c \
	tests/fuzz/target-journal.c \
	tests/fuzz/target-manifest.c \
	tests/fuzz/target-monit.c \
	tests/fuzz/target-pool.c \
	tests/fuzz/target-records.c \
	tests/fuzz/target-report.c \
	tests/fuzz/target-settings.c \
	tests/fuzz/target-socket.c \
	tests/fuzz/target-wire.c \
	tests/store/random-record.c
fuzz_libs = libcli.a libworker.a $(core_libs) $(WORKER_LIBS) $(CLI_LIBS) $(TEST_LIBS) -lm

# Calls to these go to stand-ins.c.
fuzz_stand_ins = \
	-Wl,--wrap=connect,--wrap=sd_bus_start,--wrap=fork,--wrap=posix_spawn,--wrap=posix_spawnp \
	-Wl,--wrap=glob,--wrap=glob64,--wrap=places_helper,--wrap=actor_from_socket \
	-Wl,--wrap=identity_find,--wrap=cgroup_tree_init \
	-Wl,--wrap=sandbox_start,--wrap=sandbox_kill,--wrap=sandbox_await,--wrap=sandbox_free \
	-Wl,--wrap=conditions_observer_new,--wrap=conditions_observer_configure \
	-Wl,--wrap=conditions_observer_get

EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/libfuzzer.c $(fuzz_sources)
tests_fuzz_fuzzer_LDADD = $(fuzz_libs)
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) $(fuzz_stand_ins) -fsanitize=fuzzer

if HAVE_TESTS
check_PROGRAMS += tests/fuzz/replay
TESTS += tests/fuzz/replay
endif
tests_fuzz_replay_SOURCES = tests/fuzz/replay.c $(fuzz_sources)
tests_fuzz_replay_LDADD = $(fuzz_libs)
tests_fuzz_replay_LDFLAGS = $(AM_LDFLAGS) $(fuzz_stand_ins)
