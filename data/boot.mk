# The units that admit a boot, and the packager's signature on the daemon.

systemdunit_DATA += data/planarian-ready.target data/planarian-admission.service \
	data/planarian-trial.service
generated += data/planarian-admission.service

# Run it after whatever changes the installed program, such as stripping:
#   make sign-core DESTDIR=... SIGNING_KEY=private.pem
sign-core:
	@test -n "$(SIGNING_KEY)" || { echo "name an Ed25519 private key: SIGNING_KEY=FILE" >&2; exit 1; }
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)"
	openssl pkeyutl -sign -rawin -inkey "$(SIGNING_KEY)" -in "$(DESTDIR)$(sbindir)/planariad" \
		-out "$(DESTDIR)$(pkgdatadir)/planariad.sig"
	openssl pkey -pubout -in "$(SIGNING_KEY)" -out "$(DESTDIR)$(pkgdatadir)/planariad.pub"
.PHONY: sign-core
