version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: main, cli, wiring, services and back ends, interfaces, pure packages.
    # Tests may assemble whatever they need, but only from the packages that wrap the drivers.
    depguard:
      rules:
        kafka-driver:
          files: ["!**/topics/kafka/**"]
          deny:
            - {pkg: github.com/twmb/franz-go, desc: only topics/kafka speaks to Kafka}
        cassandra-driver:
          files: ["!**/cassandra/**"]
          deny:
            - {pkg: github.com/gocql/gocql, desc: only cassandra speaks to Cassandra}
        pebble:
          files: ["!**/internal/embedded/**", "!**/internal/stagetest/**", "!$test"]
          deny:
            - {pkg: github.com/cockroachdb/pebble, desc: only internal/embedded opens Pebble}
        cli:
          files: ["**/internal/**", "**/services/**", "**/topics/**", "**/cassandra/**", "**/schemas/**", "**/records/**", "!**/internal/cli/**", "!**/examples/**", "!$test"]
          deny:
            - {pkg: trawl/internal/cli, desc: only main imports the command line}
        wiring:
          files: ["!**/internal/cli/**", "!**/internal/wiring/**", "!$test"]
          deny:
            - {pkg: trawl/internal/wiring, desc: only the command line imports the wiring}
        services:
          files: ["!**/internal/cli/**", "!**/internal/wiring/**", "!$test"]
          deny:
            - {pkg: trawl/services, desc: only the wiring knows the services}
        stores:
          files: ["!**/internal/wiring/**", "!**/internal/stagetest/**", "!$test"]
          deny:
            - {pkg: trawl/cassandra, desc: use the interface in internal/store}
            - {pkg: trawl/internal/embedded, desc: use the interface in internal/store}
        buses:
          files: ["!**/internal/wiring/**", "!**/internal/stagetest/**", "!**/records/**", "!$test"]
          deny:
            - {pkg: trawl/topics/kafka, desc: use the interface in topics}
            - {pkg: trawl/internal/membus, desc: use the interface in topics}
        pure:
          files:
            - "**/internal/coding/**"
            - "**/internal/extract/**"
            - "**/internal/infer/**"
            - "**/internal/preset/**"
            - "**/internal/robots/**"
            - "**/internal/seedlist/**"
            - "**/internal/sitemap/**"
            - "**/internal/spec/**"
            - "**/internal/table/**"
            - "**/internal/value/**"
            - "**/internal/weburl/**"
            - "!$test"
          deny:
            - {pkg: trawl/internal/store, desc: a pure package stores nothing}
            - {pkg: trawl/topics, desc: a pure package sends nothing}
            - {pkg: trawl/internal/web$, desc: a pure package fetches nothing}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [trawl]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
