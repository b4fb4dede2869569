{ config, lib, pkgs, ... }:

let
  cfg = config.services.planarian;
  json = pkgs.formats.json { };

  # A mistake fails the build of the system, and never reaches a machine.
  checked = pkgs.runCommand "planarian-config" { } ''
    mkdir -p $out/config/units.d
    cp ${json.generate "planarian.yaml" cfg.settings} $out/config/planarian.yaml
    cp ${json.generate "nixos.json" { inherit (cfg) units; }} $out/config/units.d/nixos.json
    ${cfg.package}/bin/planarian check --portable $out/config/planarian.yaml $out/config/units.d
  '';
in
{
  options.services.planarian = {
    enable = lib.mkEnableOption "the planarian self-healing daemon";
    package = lib.mkOption {
      type = lib.types.package;
      default = pkgs.callPackage ./package.nix { };
      description = "The planarian package.";
    };
    settings = lib.mkOption {
      inherit (json) type;
      default = { };
      description = "The settings of planarian.yaml(5).";
    };
    units = lib.mkOption {
      inherit (json) type;
      default = { };
      description = "The units of planarian.yaml(5), by id.";
    };
  };

  config = lib.mkIf cfg.enable {
    # With a mode these are copies, not links into a store that a build group can write to.
    environment.etc = lib.mapAttrs' (name: path: lib.nameValuePair "planarian/${path}" {
      source = "${checked}/config/${path}";
      mode = "0644";
    }) { settings = "planarian.yaml"; units = "units.d/nixos.json"; };
    environment.systemPackages = [ cfg.package ];
    environment.pathsToLink = [ "/share/planarian" ];

    users.users.planarian-probe = { isSystemUser = true; group = "planarian-probe"; };
    users.groups = { planarian-probe = { }; planarian-admin = { }; };

    systemd.packages = [ cfg.package ];
    systemd.tmpfiles.packages = [ cfg.package ];
    systemd.targets.planarian-ready.wantedBy = [ "multi-user.target" ];
    systemd.services.planarian-admission = {
      requiredBy = [ "boot-complete.target" ];
      restartIfChanged = false;
    };
    # systemd finds only its own programs by name here, and a clock that fails resets the machine.
    systemd.services.planarian-trial = {
      serviceConfig.ExecStart =
        [ "" "${pkgs.coreutils}/bin/timeout \${PLANARIAN_READY_TIMEOUT} sleep infinity" ];
      restartIfChanged = false;
    };
    # Either may be in the middle of the very activation that would restart it.
    systemd.services.planarian-watchdog = {
      path = [ config.nix.package ];
      restartIfChanged = false;
    };
    systemd.services.planariad = {
      path = [ config.nix.package ];
      wantedBy = [ "multi-user.target" ];
      reloadIfChanged = true;
      restartTriggers = [ checked ];
    };
  };
}
