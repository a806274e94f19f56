#!/bin/sh
# Stands in for ssh, srun and squeue. No host is contacted: the command runs here, and the
# host's name says what goes wrong.
PATH=$STAND_IN_PATH
program=${0##*/}
echo "$program $*" >>"$STAND_IN_LOG"

case $program in
squeue)
    case $* in
    *--jobs=7_2) echo '9 RUNNING n[1-2],dead' ;;
    *--jobs=7) printf '8 RUNNING n1\n9 RUNNING n2\n' ;;
    *--jobs=5) echo '5 PENDING ' ;;
    *) echo 'slurm_load_jobs error: Invalid job id specified' >&2 && exit 1 ;;
    esac
    exit
    ;;
ssh)
    while [ "$1" != -- ]; do shift; done
    host=$2
    set -- sh -c "exec $3"
    ;;
srun)
    while [ "$1" != sh ]; do
        case $1 in --nodelist=*) host=${1#*=} ;; esac
        shift
    done
    ;;
esac

echo $$ >"$host.pid"
case $host in
dead) printf 'connect to host dead: \033[31mNo route to host\n' >&2 && exit 255 ;;
silent) exec sleep 600 ;;
endless) exec cat /dev/zero ;;
garbled) echo '{"devices": 3}' && exec sleep 600 ;;
chatty) echo 'Welcome!' && head -c 1000000 /dev/zero >&2 ;;
esac
exec "$@"
