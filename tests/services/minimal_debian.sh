#!/usr/bin/env bash
# As root, and outside CI: runs the README's two commands on the last commit, in a Debian root that has nothing else
# but a copy of this machine's micromamba and its certificates.
# usage: minimal_debian.sh FOLDER [MIRROR]. The folder is left for you to remove.
set -euo pipefail
root=$(realpath "$1")
[[ -d $root/etc ]] || debootstrap --variant=minbase bookworm "$root" "${@:2}"
mkdir -p "$root/tenure"
git -C "$(dirname "$0")/../.." archive HEAD | tar -x -C "$root/tenure"
cp "$(command -v micromamba)" "$root/usr/bin"
install -D {,"$root"}/etc/ssl/certs/ca-certificates.crt
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"

# The mounts and processes end with the namespace.
# shellcheck disable=SC2016
unshare --mount --pid --fork sh -ec '
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    mount -t tmpfs tmpfs "$0/dev/shm"
    exec chroot "$0" env -i PATH=/usr/sbin:/usr/bin HOME=/root sh -c "cd /tenure && ./dev run && ./dev test"' "$root"
