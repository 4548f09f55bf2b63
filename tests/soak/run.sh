#!/bin/sh
# usage: run.sh BUILD_FOLDER [unittest's arguments]. TENURE_SOAK=full gives the long version.
if ! command -v python3 >/dev/null; then
    echo "The soak tests are skipped, because python3 is not installed."
    [ -z "${CI:-}" ] || exit 1
    exit 77
fi
TENURE_BUILD=$(cd "$1" && pwd)
export TENURE_BUILD PYTHONPATH=../services
shift
cd "$(dirname "$0")" || exit 1

# In namespaces of their own, the tests can mount small file systems and choose process ids, and touch nothing outside.
for user in "" --map-root-user; do
    if unshare ${user:+"$user"} --mount --pid --kill-child --mount-proc true 2>/dev/null; then
        exec unshare ${user:+"$user"} --mount --pid --kill-child --mount-proc python3 -B -m unittest "$@"
    fi
done
echo "The full-disk and process id tests are skipped, because this system allows no namespaces."
exec python3 -B -m unittest "$@"
