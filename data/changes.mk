# The watchdog's unit, and the example that guards an nginx configuration.

systemdunit_DATA += data/planarian-watchdog.service
generated += data/planarian-watchdog.service

nginxexampledir = $(examplesdir)/nginx
nginxexample_DATA = data/examples/nginx/nginx.conf data/examples/nginx/nginx.yaml
nginxexample_SCRIPTS = data/examples/nginx/activate data/examples/nginx/build
