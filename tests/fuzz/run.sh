#!/usr/bin/env bash
# Fuzzes one reader from seeds that it makes. usage: run.sh BUILD_FOLDER pickle|recording|feed SECONDS
# After a finding, BUILD_FOLDER/scratch/input-* is the file that caused it.
set -euo pipefail
build=$1
export TENURE_FUZZ=$2
fixtures=$(cd "$(dirname "$0")/../fixtures" && pwd)
mkdir -p "$build/scratch/$2"
cd "$build/scratch"

case $2 in
pickle) cp "$fixtures"/tiny-protocol-*.pickle pickle/ ;;
recording)
    # The content of the first record, which follows the magic, the version and its size.
    "$build/../release/bin/tenure" record -o seed.tenure "$fixtures/tiny-protocol-4.pickle"
    for file in seed.tenure "$fixtures/recording-v1.tenure"; do
        head -c $((16 + $(od -An -tu4 -j12 -N4 "$file"))) "$file" | tail -c +17 | zstd -dc >"recording/$(basename "$file")"
    done
    ;;
feed)
    rm -rf feeds
    TENURE_FEED_DIR=$PWD/feeds timeout --foreground -s KILL 0.3 "$build/../release/bin/tenure-demo" --device host --threads 1 || true
    TENURE_FUZZ_FEED=$(echo feeds/*.feed)
    export TENURE_FUZZ_FEED
    ;;
esac
exec "$build/bin/tenure-fuzz" -max_total_time="$3" -max_len=16384 -timeout=20 "$2"
