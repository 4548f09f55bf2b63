#!/bin/sh
# usage: run.sh BUILD_FOLDER [unittest's arguments]. TENURE_PYTHON names the Python, by default python3.
python=${TENURE_PYTHON:-python3}
if ! "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))' 2>/dev/null; then
    echo "The PyTorch tests are skipped, because $python has no torch. TENURE_PYTHON names another Python."
    [ -z "${CI:-}" ] || exit 1
    exit 77
fi
TENURE_BUILD=$(cd "$1" && pwd)
export TENURE_BUILD
shift
cd "$(dirname "$0")" && exec "$python" -B -m unittest "$@"
