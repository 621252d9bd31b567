version: "2"

linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    staticcheck:
      # avo's instructions read as assembly only without their package name.
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
  exclusions:
    rules:
      # These names are deprecated for other programs. They stay exported because a release had them.
      - linters: [staticcheck]
        text: "is deprecated: plumbing between lento's own packages"
      - linters: [revive]
        text: dot-imports
        source: mmcloughlin/avo

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
