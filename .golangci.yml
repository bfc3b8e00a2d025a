version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gochecknoinits, modernize, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      checks: [all, -ST1005, -QF1008] # messages may start with a name, such as Pinza
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [unparam]
      - path: _test\.go # scripts for the model read better without its package's name
        text: dot.imports

formatters:
  enable: [gofmt]

issues:
  max-same-issues: 0
