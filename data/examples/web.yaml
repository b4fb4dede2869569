# A web server that needs a database on another machine. Copy this to /etc/planarian/units.d/,
# edit it, and run "planarian check" and "planarian reload".
units:
  service:web:
    systemd: nginx.service
    # While the database is down, you are told about the database and nginx is left alone.
    requires: [service:external:db]
    repair: [reload, restart]
    budget: {repairs: 3, window: 10min}
    probes:
      health:
        http: http://127.0.0.1:8080/healthz
        establishes: [service:external:db]
        timeout: 2s

  service:external:db:
    probes:
      reach: {tcp: db.internal:5432}
