#!/bin/sh
# Stands in for npm 11, with what it printed for minimist 1.2.5 and 1.2.8.
is_old() { grep -q '1\.2\.5' package-lock.json; }

case $* in
  outdated)
    is_old || exit 0
    cat <<'END'
Package   Current  Wanted  Latest  Location               Depended by
minimist    1.2.5   1.2.5   1.2.8  node_modules/minimist  shop
END
    exit 1
    ;;
  "audit --audit-level=high")
    is_old || { echo 'found 0 vulnerabilities'; exit 0; }
    cat <<'END'
# npm audit report

minimist  1.2.5
Severity: critical
Prototype Pollution in minimist - https://github.com/advisories/GHSA-xvch-5gv4-984h
fix available via `npm audit fix --force`
Will install minimist@1.2.8, which is outside the stated dependency range
node_modules/minimist

1 critical severity vulnerability

To address all issues, run:
  npm audit fix --force
END
    exit 1
    ;;
  *) exit 64 ;;
esac
