#!/usr/bin/env bash
# Runs a command while an sshd of its own listens on loopback: with_sshd.sh VENDORS COMMAND...
# To the command's ssh it is the host `gpu`, whose OpenCL drivers are listed in the folder VENDORS.
set -euo pipefail
vendors=$1
work=$(mktemp -d)
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
for key in host user; do ssh-keygen -q -t ed25519 -N '' -f "$work/$key"; done
cat >"$work/sshd_config" <<END
ListenAddress 127.0.0.1:$port
HostKey $work/host
AuthorizedKeysFile $work/user.pub
PasswordAuthentication no
StrictModes no
PidFile none
SetEnv OCL_ICD_VENDORS=$vendors
END
cat >"$work/ssh_config" <<END
Host *
  HostName 127.0.0.1
  Port $port
  IdentityFile $work/user
  UserKnownHostsFile $work/known_hosts
  BatchMode yes
END
echo "[127.0.0.1]:$port $(cat "$work/host.pub")" >"$work/known_hosts"
printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$work/ssh_config" >"$work/ssh"
chmod +x "$work/ssh"

((EUID != 0)) || mkdir -p /run/sshd # as root, sshd insists on it
/usr/sbin/sshd -D -f "$work/sshd_config" -E "$work/log" &
server=$!
trap 'kill "$server"; rm -rf "$work"' EXIT
for _ in {1..100}; do
  grep -qs listening "$work/log" && break
  sleep 0.1
done
PATH=$work:$PATH "${@:2}"
