#!/bin/sh
# Stands in for Ruff, with what it printed for the manual's project.
[ "$*" = "check --no-fix" ] || exit 64
if ! grep -q 'import os' shop/cart.py; then
  echo 'All checks passed!'
  exit 0
fi
cat <<'END'
F401 [*] `os` imported but unused
 --> shop/cart.py:1:8
  |
1 | import os
  |        ^^
help: Remove unused import: `os`
  |
  - import os
1 |
  |

Found 1 error.
[*] 1 fixable with `--fix`.
END
exit 1
