#!/bin/sh
# A stand-in for `nsys export`, written from its documented command line.
#
# Its "report" is one line, whose last word says how to behave, and then the
# bytes of the export. Each call adds a line to $STAND_IN_LOG.
set -eu
PATH=$STAND_IN_PATH

fail() {
    echo "stand-in: $1" >&2
    exit 1
}

call="$0 $*"
[ "${1-}" = export ] || fail "only export is supported"
shift

type='' output='' report='' overwrite=false
while [ $# -gt 0 ]; do
    case $1 in
        --type=*) type=${1#*=} ;;
        --output=*) output=${1#*=} ;;
        --force-overwrite=*) overwrite=${1#*=} ;;
        --include-blobs=* | --include-json=*) ;;
        -*) fail "unknown option $1" ;;
        *) [ -z "$report" ] || fail "more than one report"; report=$1 ;;
    esac
    shift
done
[ "$type" = sqlite ] || fail "--type must be sqlite"
[ -n "$output" ] || fail "no --output"
[ -f "$report" ] || fail "no such report: $report"
[ ! -e "$output" ] || [ "$overwrite" = true ] || fail "$output exists"

echo "$call" >>"$STAND_IN_LOG"
read -r heading <"$report"
case ${heading##* } in
    Fail)
        echo partial >"$output"
        fail "the report is from a newer version"
        ;;
    WriteNothing) exit 0 ;;
    Block)
        echo partial >"$output"
        echo $$ >"$STAND_IN_LOG.new" && mv "$STAND_IN_LOG.new" "$STAND_IN_LOG.blocked"
        exec sleep 120
        ;;
    AwaitAnother)
        tries=0
        until [ "$(wc -l <"$STAND_IN_LOG")" -ge 2 ]; do
            [ $((tries += 1)) -le 600 ] || fail "no other export ran at the same time"
            sleep 0.1
        done
        ;;
esac
echo "Processing 100 events: [====100%]"
tail -n +2 "$report" >"$output"
