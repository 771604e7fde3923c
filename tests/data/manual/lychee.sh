#!/bin/sh
# Stands in for lychee 0.23, with what it printed for a README that links to docs/setup.md.
[ "$*" = "--no-progress ." ] || exit 64
if [ -e docs/setup.md ]; then
  echo '🔍 1 Total (in 0s) ✅ 1 OK 🚫 0 Errors'
  exit 0
fi
cat <<END
Issues found in 1 input. Find details below.

[./README.md]:
[ERROR] file:///home/me/shop/docs/setup.md | Cannot find file: File not found. Check if file exists and path is correct

🔍 1 Total (in 0s) ✅ 0 OK 🚫 1 Error

END
exit 2
