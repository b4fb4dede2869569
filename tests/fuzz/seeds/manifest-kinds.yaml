x-common: &common {timeout: 1.5s, fail_after: 3/5, }
units: {
  service:external:a: {probes: {
    h: {<<: *common, http: 'https://u:p@[::1]:8/a?token=b', status: [200, 300-399], headers: {A: b}, json: {/a/0: 1}, proxy: 'http://p:1', },
    t: {tcp: 'h:1', tls: true, server_name: h, dialog: [{send: a}, {expect: '^b+'}], },
    n: {dns: a.b, type: MX, server: '[::1]:53', per: on-demand, role: diagnostic, }, }},
  b: {systemd: b, requires: [service:external:a], repair: [reload, {command: 'a; b'}], budget: {repairs: 1}, probes: {
    d: {dbus: a.b, bus: system, path: /a, interface: a.b, property: C, },
    e: {dbus: a.b, path: /a, interface: a.b, method: C, }, s: {http: 'http://h', unix_socket: /s, json: {/a: [1, {b: ~}]}, token_file: /proc/version, },
    f: {filesystem: /, min_free: 1.5GB, min_free_inodes: 5%, },
    l: {link: eth0, establishes: [service:external:a], }, r: {route: 10.0.0.1, }, m: {resource: load, max: 2, },
    c: {command: [pgrep, a], env: {A: b}, groups: [adm], }, }},
  c: {scope: user, suspects: {b: 0.5}, desired: {device: {subsystem: usb, A: b}}, probes: {p: {file: /a, }, }},
  d: {scope: user, desired: graphical-session, probes: {p: {display: any, }, }},
}
