version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gochecknoinits, misspell, modernize, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [comando, comandos, conversacion, responde, momento, problemas, contextos]
    staticcheck:
      checks: [all, -ST1005, -QF1008] # messages may start with a name, such as Pinza
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [unparam]

formatters:
  enable: [gofmt]
