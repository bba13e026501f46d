version: "2"
run:
  build-tags: [browser, cloud, cluster]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    lll:
      line-length: 120
      tab-width: 1
    misspell:
      mode: restricted
  exclusions:
    presets: [std-error-handling]
    rules:
      # A line that begins with spaces is YAML inside a test's text.
      - {linters: [lll], path: _test\.go$, source: '^ '}
formatters:
  enable: [gofmt]
