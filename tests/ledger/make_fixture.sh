#!/bin/sh
# Keeps a small ledger of the current format, for later versions to read: sh tests/ledger/make_fixture.sh 1
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d /tmp/fixture.XXXXXX)
cp "$here/../../trials/templates/business.py" "$work/bakery.py"
daybook run --business "$work/bakery.py" --agent apprentice --memory scratchpad --memory none \
    --seeds 0-1 --days 5 --no-report --out "$work/run"
xz --stdout "$work/run/ledger.duckdb" > "$here/format$1.duckdb.xz"
rm -r "$work"
