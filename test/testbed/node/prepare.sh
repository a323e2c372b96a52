#!/bin/bash
# Turns the namespaces that isolate.sh made into a machine for a kubelet. Arguments: its two addresses.
set -eu

if [ -z "${AG_ISOLATED-}" ] || [ -n "$(ip route)" ]; then
  echo "A node needs fresh private namespaces: run the file with 'make e2e ONLY=NAME', one node to a file." >&2
  exit 2
fi

hostname node1
for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs $folder; done
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --make-rshared /

shadow() {
  echo "$2" >"/run/shadow-${1##*/}"
  mount --bind "/run/shadow-${1##*/}" "$1"
}
# The kubelet would rewrite these for the whole machine.
for setting in /proc/sys/vm/{overcommit_memory,panic_on_oom} /proc/sys/kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
  shadow "$setting" "$(cat "$setting")"
done
# On many systems this is a link into /run, which is empty now.
resolver=$(readlink -m /etc/resolv.conf)
[ -e "$resolver" ] || install -D /dev/null "$resolver"
shadow "$resolver" "nameserver $1"

ip link add node0 up type bridge
ip address add "$1/24" dev node0
ip address add "$2/24" dev node0
ip route add 10.96.0.0/16 dev node0
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
