prometheusdir = $(pkgdatadir)/prometheus
prometheus_DATA = data/prometheus/alerts.yml data/prometheus/dashboard.json

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = data/completion/planarian
zshcompletion_DATA = data/completion/_planarian
