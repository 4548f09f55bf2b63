#!/bin/sh
# Checks Tenure on a real GPU: ./run.sh [GPU INDEX]. It needs the NVIDIA driver and nothing else, and exits 1 if a check fails.
# The time limits add up to under five minutes. COMPUTE_SANITIZER names that tool if it is not on PATH.

here=$(cd "$(dirname "$0")" && pwd)
program=$here/bin/gpu-check
index=${1:-0}
table=
failed=0
tab=$(printf '\t')
unset TENURE_FEED

add() {
    table="$table$(printf '%-20s %-12s %s' "$1" "$2" "$3")
"
    [ "$2" != FAILED ] || failed=1
}

# check TITLE SECONDS COMMAND...
check() {
    title=$1
    seconds=$2
    shift 2
    echo "Checking: $title"
    output=$(timeout -s KILL "$seconds" "$@" "$index" 2>&1)
    status=$?
    line=$(printf '%s\n' "$output" | grep -E "^(passed|goal [a-z]+|FAILED)$tab" | tail -n 1)
    if [ $status -ne 0 ]; then
        printf '%s\n' "$output"
        case $line in
        FAILED*) ;;
        *) line="FAILED${tab}exit status $status (137 is the limit of $seconds s)" ;;
        esac
    fi
    add "$title" "${line%%"$tab"*}" "${line#*"$tab"}"
}

check GPU 20 "$program" device
if [ $failed -eq 0 ]; then
    add Driver '' "$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | head -n 1 | grep . || echo unknown)"
    check Contract 40 "$program" contract
    check 'Demo against host' 40 "$program" demo
    check Reconciliation 20 "$program" reconciliation
    sanitizer=${COMPUTE_SANITIZER-$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer)}
    if [ -n "$sanitizer" ]; then
        check compute-sanitizer 100 "$sanitizer" --error-exitcode 9 "$program" demo
    else
        add compute-sanitizer skipped 'it is not installed'
    fi
    check 'Pool speed' 30 "$program" speed
    python=${TENURE_PYTHON:-python3}
    if "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))' 2>/dev/null; then
        check 'PyTorch probe' 45 "$python" "$here/probe_check.py" "$here/bin/tenure"
    else
        add 'PyTorch probe' skipped "$python has no torch; TENURE_PYTHON names another"
    fi
fi
printf '\n%s' "$table"
exit $failed
