{ lib, stdenv, autoreconfHook, pkg-config, scdoc, c-ares, check, curl, isa-l, jansson, libcap_ng
, libnl, libseccomp, libyaml, openssl, pcre2, sqlite, systemd, util-linux }:

stdenv.mkDerivation {
  pname = "planarian";
  version = "0.1.0";
  src = lib.cleanSource ../.;

  nativeBuildInputs = [ autoreconfHook pkg-config scdoc ];
  buildInputs = [
    c-ares check curl isa-l jansson libcap_ng libnl libseccomp libyaml openssl pcre2 sqlite systemd
    util-linux
  ];
  enableParallelBuilding = true;

  meta = {
    description = "Self-healing daemon for Linux";
    license = lib.licenses.asl20;
    mainProgram = "planarian";
    platforms = lib.platforms.linux;
  };
}
