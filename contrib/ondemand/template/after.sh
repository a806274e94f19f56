# shellcheck shell=bash
# Sourced once script.sh has started. It sets `port`, from the address that the server prints.

for _ in {1..600}; do
    port=$(sed -En '1s|^http://[^/]*:([0-9]+)/.*|\1|p' address)
    if [[ $port ]] || ! kill -0 "$SCRIPT_PID" 2>/dev/null; then
        break
    fi
    sleep 0.2
done
if [[ ! $port ]]; then
    echo "wakeline view did not start; its message is above" >&2
    clean_up 1
fi
