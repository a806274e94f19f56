# shellcheck shell=bash
# Sourced before script.sh starts.

password=$(create_passwd 32)
# Not an argument, which the node's other users could read.
export WAKELINE_TOKEN=$password
# The server prints its address here, token and all.
(umask 077 && : >address)
