#!/bin/sh
# Runs a command in the room that this file lies in, from new user and mount namespaces.
set -eu
room=$(dirname "$0")
cd "$room/work"
if [ -e "$room/emulator" ]; then
    # Since Linux 6.7, this table can be the namespace's own.
    mkdir -p "$room/binfmt"
    mount -t binfmt_misc none "$room/binfmt"
    cat "$room/emulator" >"$room/binfmt/register"
    export QEMU_PAGESIZE=65536
fi
if [ -e "$room/root" ]; then
    for folder in /dev /proc /sys "$room/work"; do
        mkdir -p "$room/root$folder"
        mount --rbind "$folder" "$room/root$folder"
    done
    exec unshare --root="$room/root" --wd="$room/work" "$@"
fi
while read -r folder; do
    [ ! -d "$folder" ] || mount -t tmpfs none "$folder"
done <"$room/hidden"
exec "$@"
