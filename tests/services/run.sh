#!/bin/sh
# usage: run.sh BUILD_FOLDER MODULE PROGRAM...: runs one test module, which needs those programs.
TENURE_BUILD=$(cd "$1" && pwd)
PATH=$PATH:/usr/sbin
export TENURE_BUILD PATH
module=$2
shift 2
for program in python3 "$@"; do
    command -v "$program" >/dev/null && continue
    echo "The $module tests are skipped, because $program is not installed."
    [ -z "${CI:-}" ] || exit 1
    exit 77
done
cd "$(dirname "$0")" && exec python3 -B -m unittest "test_$module"
