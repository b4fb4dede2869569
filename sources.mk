# Every program and source file.

bin_PROGRAMS = planarian
sbin_PROGRAMS = planariad
pkglibexec_PROGRAMS = planarian-prober planarian-agent planarian-step planarian-sandbox planarian-inspect planarian-watchdog

planarian_SOURCES = cli/main.c
planarian_LDADD = libcli.a $(core_libs) $(CLI_LIBS)
planarian_DEPENDENCIES = $(noinst_LIBRARIES)
planariad_SOURCES = core/daemon/main.c
planariad_LDADD = $(core_libs)
planariad_DEPENDENCIES = $(noinst_LIBRARIES)
planarian_prober_SOURCES = prober/worker/main.c
planarian_prober_LDADD = $(worker_libs)
planarian_prober_DEPENDENCIES = $(noinst_LIBRARIES)
planarian_agent_SOURCES = core/agent/main.c
planarian_agent_LDADD = libbase.a $(COMMON_LIBS)
planarian_agent_DEPENDENCIES = $(noinst_LIBRARIES)
planarian_step_SOURCES = core/step/main.c
planarian_step_LDADD = $(core_libs)
planarian_step_DEPENDENCIES = $(noinst_LIBRARIES)
planarian_sandbox_SOURCES = sandbox/main.c
planarian_sandbox_LDADD = libsandbox.a libbase.a $(COMMON_LIBS)
planarian_sandbox_DEPENDENCIES = $(noinst_LIBRARIES)
planarian_inspect_SOURCES = core/report/main.c
planarian_inspect_LDADD = $(core_libs)
planarian_inspect_DEPENDENCIES = $(noinst_LIBRARIES)
planarian_watchdog_SOURCES = core/watchdog/main.c
planarian_watchdog_LDADD = $(core_libs)
planarian_watchdog_DEPENDENCIES = $(noinst_LIBRARIES)

libbase_a_SOURCES = \
	base/alloc.c \
	base/alloc.h \
	base/buffer.c \
	base/buffer.h \
	base/file.c \
	base/file.h \
	base/heap.c \
	base/heap.h \
	base/json.c \
	base/json.h \
	base/log.c \
	base/log.h \
	base/macro.h \
	base/map.c \
	base/map.h \
	base/parse.c \
	base/parse.h \
	base/strv.c \
	base/strv.h \
	base/text.c \
	base/text.h \
	base/time-util.c \
	base/time-util.h \
	base/timer.c \
	base/timer.h \
	base/vector.h

libsandbox_a_SOURCES = \
	sandbox/cgroup.c \
	sandbox/cgroup.h \
	sandbox/descendants.c \
	sandbox/descendants.h \
	sandbox/filter.c \
	sandbox/identity.c \
	sandbox/landlock.c \
	sandbox/layers.h \
	sandbox/namespace.c \
	sandbox/sandbox.c \
	sandbox/sandbox.h

libjournal_a_SOURCES = \
	journal/create.c \
	journal/files.c \
	journal/files.h \
	journal/format.c \
	journal/format.h \
	journal/io.c \
	journal/io.h \
	journal/journal.h \
	journal/layout.c \
	journal/layout.h \
	journal/read.c \
	journal/salvage.c \
	journal/write.c

libprober_a_SOURCES = \
	prober/foreground.h \
	prober/pool-attempt.c \
	prober/pool-private.h \
	prober/pool-worker.c \
	prober/pool.c \
	prober/pool.h \
	prober/probe.c \
	prober/probe.h \
	prober/profile.c \
	prober/profile.h \
	prober/secrets.c \
	prober/secrets.h \
	prober/wire.c \
	prober/wire.h

libworker_a_SOURCES = \
	prober/kinds/command.c \
	prober/kinds/dbus.c \
	prober/kinds/dns.c \
	prober/kinds/file.c \
	prober/kinds/filesystem.c \
	prober/kinds/http.c \
	prober/kinds/link.c \
	prober/kinds/netlink.h \
	prober/kinds/process.c \
	prober/kinds/resource.c \
	prober/kinds/route.c \
	prober/kinds/tcp.c \
	prober/net/address.c \
	prober/net/address.h \
	prober/net/dial.c \
	prober/net/dial.h \
	prober/net/json-check.c \
	prober/net/json-check.h \
	prober/net/lookup.c \
	prober/net/lookup.h \
	prober/net/records.c \
	prober/net/records.h \
	prober/net/tls.c \
	prober/net/tls.h \
	prober/net/transfer.c \
	prober/net/transfer.h \
	prober/net/watch.c \
	prober/net/watch.h \
	prober/session/compositor.c \
	prober/session/compositor.h \
	prober/session/display.c \
	prober/session/session.c \
	prober/session/session.h \
	prober/session/socket.c \
	prober/session/socket.h \
	prober/session/user-bus.c \
	prober/session/user-bus.h \
	prober/worker/attempt.c \
	prober/worker/attempt.h \
	prober/worker/pattern.c \
	prober/worker/pattern.h \
	prober/worker/worker.c \
	prober/worker/worker.h

libcore_a_SOURCES = \
	core/act/agent.c \
	core/act/agent.h \
	core/act/generation-directory.c \
	core/act/generation-nix.c \
	core/act/generation.c \
	core/act/generation.h \
	core/act/loader-driver.h \
	core/act/loader-grub.c \
	core/act/loader-systemd-boot.c \
	core/act/loader.c \
	core/act/loader.h \
	core/act/runner.c \
	core/act/runner.h \
	core/act/tool.c \
	core/act/tool.h \
	core/agent/protocol.h \
	core/api/actor.c \
	core/api/actor.h \
	core/api/change-views.c \
	core/api/change-views.h \
	core/api/describe.c \
	core/api/describe.h \
	core/api/method-changes.c \
	core/api/method-control.c \
	core/api/method-explain.c \
	core/api/method-journal.c \
	core/api/method-probe.c \
	core/api/method-sessions.c \
	core/api/method-status.c \
	core/api/method-zz.c \
	core/api/methods.c \
	core/api/methods.h \
	core/api/notice.c \
	core/api/notice.h \
	core/api/protocol.c \
	core/api/protocol.h \
	core/api/request.h \
	core/api/results.c \
	core/api/results.h \
	core/api/server.c \
	core/api/server.h \
	core/daemon/actions.c \
	core/daemon/actions.h \
	core/daemon/changes-private.h \
	core/daemon/changes.c \
	core/daemon/changes.h \
	core/daemon/daemon.c \
	core/daemon/daemon.h \
	core/daemon/inspection.c \
	core/daemon/inspection.h \
	core/daemon/journaling.c \
	core/daemon/journaling.h \
	core/daemon/probing.c \
	core/daemon/probing.h \
	core/daemon/reload.c \
	core/daemon/reload.h \
	core/daemon/reports.c \
	core/daemon/reports.h \
	core/daemon/services.c \
	core/daemon/services.h \
	core/exit-status.h \
	core/manifest/address.c \
	core/manifest/builtin.c \
	core/manifest/change-settings.h \
	core/manifest/config.c \
	core/manifest/config.h \
	core/manifest/document.c \
	core/manifest/document.h \
	core/manifest/graph.c \
	core/manifest/keys.c \
	core/manifest/keys.h \
	core/manifest/load.c \
	core/manifest/load.h \
	core/manifest/loader.c \
	core/manifest/loader.h \
	core/manifest/mistake.c \
	core/manifest/mistake.h \
	core/manifest/probe-values.c \
	core/manifest/probe.c \
	core/manifest/record.c \
	core/manifest/schema.c \
	core/manifest/schema.h \
	core/manifest/secret.c \
	core/manifest/settings.c \
	core/manifest/trust.c \
	core/manifest/trust.h \
	core/manifest/unit.c \
	core/manifest/values.c \
	core/manifest/window.c \
	core/manifest/window.h \
	core/model/approval.c \
	core/model/approval.h \
	core/model/assess.c \
	core/model/change-fold.c \
	core/model/change-records.h \
	core/model/change-state.c \
	core/model/change-state.h \
	core/model/conditions.h \
	core/model/diagnosis.c \
	core/model/evidence.c \
	core/model/fold.c \
	core/model/incident.c \
	core/model/model-private.h \
	core/model/model.c \
	core/model/model.h \
	core/model/notice.c \
	core/model/override.c \
	core/model/record.c \
	core/model/record.h \
	core/model/repair.c \
	core/model/roster.c \
	core/model/service.h \
	core/model/sink.c \
	core/model/sink.h \
	core/model/snapshot.c \
	core/model/state-private.h \
	core/model/state.c \
	core/model/state.h \
	core/model/status.c \
	core/model/transaction-boot.c \
	core/model/transaction-judge.c \
	core/model/transaction-private.h \
	core/model/transaction-request.c \
	core/model/transaction.c \
	core/model/transaction.h \
	core/model/unit.h \
	core/model/verdict.c \
	core/model/verdict.h \
	core/observe/bus.c \
	core/observe/bus.h \
	core/observe/conditions.c \
	core/observe/conditions.h \
	core/observe/devices.c \
	core/observe/devices.h \
	core/observe/foreground.c \
	core/observe/foreground.h \
	core/observe/logins.c \
	core/observe/logins.h \
	core/observe/power.c \
	core/observe/power.h \
	core/observe/sleep.c \
	core/observe/sleep.h \
	core/observe/systemd-bus.c \
	core/observe/systemd-bus.h \
	core/observe/systemd-course.c \
	core/observe/systemd-course.h \
	core/observe/systemd-job.c \
	core/observe/systemd-list.c \
	core/observe/systemd-list.h \
	core/observe/systemd-mirror.c \
	core/observe/systemd-private.h \
	core/observe/systemd-recall.c \
	core/observe/systemd-recall.h \
	core/observe/systemd.c \
	core/observe/systemd.h \
	core/places.c \
	core/places.h \
	core/report/boot.c \
	core/report/boot.h \
	core/report/closure.c \
	core/report/closure.h \
	core/report/core-check.c \
	core/report/core-check.h \
	core/report/early.c \
	core/report/early.h \
	core/report/health.c \
	core/report/health.h \
	core/report/seal.c \
	core/report/seal.h \
	core/report/signature.c \
	core/report/signature.h \
	core/report/witness.c \
	core/report/witness.h \
	core/step/collect.c \
	core/step/prepare.c \
	core/step/steps.h \
	core/step/switch.c \
	core/store/describe.c \
	core/store/describe.h \
	core/store/history.c \
	core/store/history.h \
	core/store/job.c \
	core/store/job.h \
	core/store/kinds-original.c \
	core/store/kinds.c \
	core/store/kinds.h \
	core/store/recover.c \
	core/store/recover.h \
	core/store/replay.c \
	core/store/replay.h \
	core/store/store.c \
	core/store/store.h \
	core/watchdog/alert.c \
	core/watchdog/alert.h \
	core/watchdog/kill.c \
	core/watchdog/probing.c \
	core/watchdog/probing.h \
	core/watchdog/takeover.c \
	core/watchdog/takeover.h

libcli_a_SOURCES = \
	cli/acknowledge.c \
	cli/admit.c \
	cli/apply.c \
	cli/approvals.c \
	cli/boot-report.c \
	cli/check.c \
	cli/check.h \
	cli/client.c \
	cli/client.h \
	cli/command.c \
	cli/command.h \
	cli/commands.h \
	cli/discover.c \
	cli/doctor.c \
	cli/draft/blackbox.c \
	cli/draft/blackbox.h \
	cli/draft/discover-mounts.c \
	cli/draft/discover-services.c \
	cli/draft/discover.h \
	cli/draft/draft.c \
	cli/draft/draft.h \
	cli/draft/listeners.c \
	cli/draft/listeners.h \
	cli/draft/monit-connections.c \
	cli/draft/monit-programs.c \
	cli/draft/monit-programs.h \
	cli/draft/monit-tests.c \
	cli/draft/monit.c \
	cli/draft/monit.h \
	cli/draft/monitrc.c \
	cli/draft/monitrc.h \
	cli/draft/prometheus.c \
	cli/draft/protocol.c \
	cli/draft/protocol.h \
	cli/draft/trial.c \
	cli/draft/trial.h \
	cli/draft/yaml.c \
	cli/explain.c \
	cli/generations.c \
	cli/history.c \
	cli/import.c \
	cli/journal-read.c \
	cli/journal-show.c \
	cli/journal-write.c \
	cli/journal.h \
	cli/local-pool.c \
	cli/local-pool.h \
	cli/override.c \
	cli/probe.c \
	cli/reload.c \
	cli/render.c \
	cli/render.h \
	cli/repair.c \
	cli/report.c \
	cli/schema.c \
	cli/sessions.c \
	cli/status.c \
	cli/transactions.c \
	cli/transactions.h \
	cli/units.c \
	cli/units.h

tests_unit_SOURCES = \
	tests/base/test-heap.c \
	tests/base/test-parse.c \
	tests/base/test-text.c \
	tests/cli/test-draft.c \
	tests/cli/test-monit.c \
	tests/core/test-actor.c \
	tests/journal/fake-disk.c \
	tests/journal/fake-disk.h \
	tests/journal/ledger.c \
	tests/journal/ledger.h \
	tests/journal/test-journal-crash.c \
	tests/journal/test-journal-damage.c \
	tests/main.c \
	tests/manifest/loading.c \
	tests/manifest/loading.h \
	tests/manifest/test-keys.c \
	tests/manifest/test-limits.c \
	tests/manifest/test-load.c \
	tests/manifest/test-mistakes.c \
	tests/manifest/test-window.c \
	tests/model/test-transaction-simulation.c \
	tests/model/test-transaction.c \
	tests/observe/test-systemd-course.c \
	tests/prober/rig.c \
	tests/prober/rig.h \
	tests/prober/test-compositor.c \
	tests/prober/test-net.c \
	tests/prober/test-pool.c \
	tests/prober/test-replies.c \
	tests/prober/test-secrets.c \
	tests/prober/test-wire.c \
	tests/random.h \
	tests/report/test-boot.c \
	tests/report/test-early.c \
	tests/report/test-seal.c \
	tests/report/test-witness.c \
	tests/sandbox/test-sandbox.c \
	tests/store/quiet.h \
	tests/store/random-record.c \
	tests/store/random-record.h \
	tests/store/test-checkpoint.c \
	tests/store/test-fixture.c \
	tests/store/test-store.c \
	tests/test.h

gym_gym_SOURCES = \
	gym/beds/image.c \
	gym/beds/image.h \
	gym/beds/nspawn-check.c \
	gym/beds/nspawn.c \
	gym/beds/nspawn.h \
	gym/beds/qemu.c \
	gym/beds/qemu.h \
	gym/bench/bare-loop.c \
	gym/bench/checkers.c \
	gym/bench/checkers.h \
	gym/bench/cost.c \
	gym/bench/meter.c \
	gym/bench/meter.h \
	gym/bench/stuck.c \
	gym/boot/admission.c \
	gym/boot/boot-report.c \
	gym/boot/health-report.c \
	gym/boot/loader.c \
	gym/changes/apply.c \
	gym/changes/bed.c \
	gym/changes/bed.h \
	gym/changes/boots.c \
	gym/changes/crashes.c \
	gym/changes/real-systems.c \
	gym/changes/storage.c \
	gym/conditions/bare.c \
	gym/conditions/foreground.c \
	gym/conditions/hardware.c \
	gym/conditions/login.c \
	gym/conditions/login.h \
	gym/conditions/power.c \
	gym/conditions/sessions.c \
	gym/conditions/stand-ins.c \
	gym/conditions/users.c \
	gym/conditions/window.c \
	gym/harness/instance.c \
	gym/harness/instance.h \
	gym/harness/isolate.c \
	gym/harness/isolate.h \
	gym/harness/main.c \
	gym/harness/scenario.c \
	gym/harness/scenario.h \
	gym/harness/shell.c \
	gym/harness/shell.h \
	gym/journal/bench.c \
	gym/journal/daemon.c \
	gym/journal/filesystems.c \
	gym/journal/reading.c \
	gym/journal/volume.c \
	gym/journal/volume.h \
	gym/manifest/check.c \
	gym/manifest/discover.c \
	gym/manifest/examples.c \
	gym/manifest/examples.h \
	gym/manifest/import.c \
	gym/probes/blameless.c \
	gym/probes/cases.c \
	gym/probes/cases.h \
	gym/probes/command.c \
	gym/probes/dbus.c \
	gym/probes/deadline.c \
	gym/probes/dns.c \
	gym/probes/http.c \
	gym/probes/hung-mount.c \
	gym/probes/local.c \
	gym/probes/tcp.c \
	gym/probes/tls.c \
	gym/repair/bed.c \
	gym/repair/bed.h \
	gym/repair/budget.c \
	gym/repair/cause.c \
	gym/repair/people.c \
	gym/repair/restraint.c \
	gym/repair/unit.c \
	gym/sandbox/delegation.c \
	gym/sandbox/lifetime.c \
	gym/sandbox/promises.c \
	gym/sandbox/surroundings.c \
	gym/servers/real.c \
	gym/servers/resolver.c \
	gym/servers/resolver.h \
	gym/servers/selftest.c \
	gym/servers/servers.c \
	gym/servers/servers.h \
	gym/systemd/endings.c \
	gym/systemd/impostor.c \
	gym/systemd/manager.c \
	gym/systemd/observer.c \
	gym/systemd/observer.h \
	gym/systemd/package.c

EXTRA_DIST = \
	.ci/run \
	.clang-format \
	.clang-tidy \
	LICENSE \
	data/boot.mk \
	data/changes.mk \
	data/examples/graphical-session.yaml \
	data/examples/nginx/activate \
	data/examples/nginx/build \
	data/examples/nginx/nginx.conf \
	data/examples/nginx/nginx.yaml \
	data/examples/web.yaml \
	data/journal-kinds.awk \
	data/journal.mk \
	data/planariad.service.in \
	data/planarian-admission.service.in \
	data/planarian-ready.target \
	data/planarian-trial.service \
	data/planarian-watchdog.service.in \
	data/schema.mk \
	data/sysusers/planarian.conf \
	data/tmpfiles/planarian.conf \
	debian/build-package \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/postrm \
	debian/rules \
	debian/source/format \
	dev \
	docs/boot.md \
	docs/changes.md \
	docs/desktop.md \
	docs/journal-format.md \
	docs/journal.md \
	docs/migrating.md \
	docs/planarian-watchdog.8.scd \
	docs/planarian.yaml.5.scd \
	docs/recipes.md \
	docs/reports.md \
	docs/security.md \
	docs/systemd.md \
	gym/beds/battery.asl \
	gym/beds/image.sh \
	gym/beds/qemu-disks.sh \
	packages/bench.txt \
	packages/build.txt \
	packages/deb.txt \
	packages/lint.txt \
	packages/test-manifest.txt \
	packages/test.txt \
	packages/vm-machine.txt \
	packages/vm.txt \
	tests/fixtures/format-1/state/journal/checkpoint \
	tests/fixtures/format-1/state/journal/journal
