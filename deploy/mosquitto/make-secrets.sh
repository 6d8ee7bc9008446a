#!/bin/sh
# Make the broker's certificate, and a password for each user that has none yet:
#   ./make-secrets.sh BROKER_HOST_NAME USER...
# Give each user secrets/USER.toml and secrets/ca.crt, and nothing else from that folder.
set -eu
[ $# -ge 2 ] || { echo "Usage: $0 BROKER_HOST_NAME USER..." >&2; exit 2; }
host=$1
shift
for name in "$host" "$@"; do
    case $name in
        "" | -* | *[!A-Za-z0-9._-]*) echo "Not a plain name: $name" >&2; exit 2 ;;
    esac
done
cd "$(dirname "$0")"
umask 077
mkdir -p secrets
cd secrets

certificate() {
    name=$1
    shift
    openssl req -x509 -days 1825 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
        -keyout "$name.key" -out "$name.crt" "$@" 2>/dev/null
}
case $host in *[!0-9.]*) kind=DNS ;; *) kind=IP ;; esac
[ -f ca.crt ] || certificate ca -subj "/CN=Affect Monitor lab CA" -addext "keyUsage=keyCertSign"
certificate server -subj "/CN=$host" -CA ca.crt -CAkey ca.key \
    -addext "subjectAltName=$kind:$host" -addext "basicConstraints=CA:FALSE"

touch passwords
for user in "$@"; do
    [ -f "$user.toml" ] && continue
    password=$(openssl rand -hex 16)
    printf 'username = "%s"\npassword = "%s"\n' "$user" "$password" >"$user.toml"
    # Through a file, since other users can read a command's arguments.
    printf '%s:%s\n' "$user" "$password" >new
    mosquitto_passwd -U new
    sed -i.old "/^$user:/d" passwords
    cat new >>passwords
    rm new passwords.old
done
