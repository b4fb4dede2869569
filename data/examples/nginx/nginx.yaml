# For /etc/planarian/units.d: what a change to nginx must leave healthy.
units:
  service:nginx:
    systemd: nginx.service
    grace: 5s
    probes:
      health: {http: "http://127.0.0.1:8080/healthz"}
