#!/bin/bash
# Runs a command in namespaces of its own, with no route out and a TMPDIR in memory. When the command or this script
# ends, however it ends, the kernel removes every process, mount, interface, rule and file made inside.
set -eu

if [ "${1-}" = --inside ]; then
  shift
  export AG_ISOLATED=1 TMPDIR=/dev/shm/tmp
  mount -t tmpfs tmpfs /dev/shm
  mkdir -m 1777 $TMPDIR
  ip link set lo up
  # This shell stays as process 1, to reap what the command's daemons orphan.
  "$@" &
  wait $!
  exit
fi

[ "$(id -u)" = 0 ] || { echo "End-to-end tests make private namespaces, which needs root." >&2; exit 2; }
hierarchy=$(findmnt -nf -t cgroup2 -o TARGET)
home=$hierarchy$(sed -n 's/^0:://p' /proc/self/cgroup)
remove() { find "$1" -depth -type d -exec rmdir {} + 2>/dev/null; }

# Only empty cgroups outlast a killed script.
for stale in "$home"/ag-isolated-*; do
  [ -e "/proc/${stale##*-}" ] || remove "$stale" || true
done

cgroup=$home/ag-isolated-$$
mkdir "$cgroup"
finish() {
  kill -KILL $(jobs -p) 2>/dev/null || true
  for _ in {1..100}; do remove "$cgroup" && break || sleep 0.1; done
}
trap finish EXIT
trap 'exit 130' INT TERM HUP
(
  echo $BASHPID >"$cgroup/cgroup.procs"
  exec setpriv --pdeathsig KILL unshare --net --mount --pid --uts --ipc --cgroup --kill-child --mount-proc \
    "$0" --inside "$@"
) &
wait $!
