#!/bin/sh
# Stands in for ssh. No host is contacted: the command runs here, with another temporary folder.
while [ "$1" != -- ]; do shift; done
[ "$2" = dead ] && echo 'No route to host' >&2 && exit 255
echo 'Welcome!'
cd / && TMPDIR=$THERE exec sh -c "$3"
