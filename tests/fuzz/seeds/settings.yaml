{
  tick: 1s, journal: {size: 1MiB, }, sandbox: {user: a, }, report: {profile: full, },
  notify: [{webhook: 'https://u:p@h/a', headers: {A: b}, }, {command: [a, b], }],
  maintenance: [{days: [fri-mon, wed], start: '02:30', duration: 2h, time_zone: Europe/Berlin, }],
  generations: {backend: directory, baseline: /a, build: 'a b', }, gc: [{command: a}], boot: {closure: /a, },
}
