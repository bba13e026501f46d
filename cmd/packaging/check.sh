#!/bin/sh
# Tries what users get, outside the checkout: the archive and the Debian package
# in dist/, and "go install" of the last commit. Each installs and scales an
# example with an agent. Nothing is installed on this machine.
set -eu
checkout=$PWD cpu=$(go env GOARCH) module=$(go list -m)
work=$(mktemp -d)
daemon=
finish() {
	if [ -n "$daemon" ]; then
		cfy uninstall demo >/dev/null || true
		kill "$daemon" && wait "$daemon"
		cat "$data.log"
	fi
	rm -rf "$work"
}
trap finish EXIT
cd "$work"
unset CFY_GO_URL CFY_GO_CONFIG

cfy() { "$program" --data-dir "$data" --quiet "$@"; }

# try NAME PROGRAM BLUEPRINTS [FLAG OF SERVE...]
try() {
	data=$work/$1.data program=$2 example=$3/agent-local
	shift 3
	"$program" serve --data-dir "$data" --listen 127.0.0.1:0 "$@" 2>"$data.log" &
	daemon=$!
	until [ -s "$data/daemon.url" ]; do kill -0 $daemon; sleep 0.1; done
	cfy install "$example" -d demo | grep -q 'the agent on'
	cfy executions start scale -d demo -p scalable_entity_name=host -p delta=1 >/dev/null
	[ "$(cfy agents list | grep -c ' started ')" = 2 ]
	cfy uninstall demo >/dev/null
	kill $daemon
	wait $daemon
	daemon=
	echo "ok $(basename "$data" .data): $(cfy version)"
}

(cd "$checkout/dist" && sha256sum --quiet -c SHA256SUMS)

mkdir archive
tar -C archive --strip-components=1 -xzf "$checkout"/dist/*_linux_"$cpu".tar.gz
try archive "$work/archive/cfy-go" archive/blueprints

dpkg-deb -x "$checkout"/dist/*_"$cpu".deb deb
try deb "$work/deb/usr/bin/cfy-go" deb/usr/share/doc/cfy-go/blueprints --config deb/etc/cfy-go/config.yaml

# The module comes from the checkout by git, and all others from this machine's cache.
git clone -q --bare "$checkout" origin.git
commit=$(git -C "$checkout" rev-parse HEAD)
GOPROXY=file://$(go env GOMODCACHE)/cache/download
export GOPROXY GOMODCACHE="$work/modules" GONOPROXY="$module" GOSUMDB=off GOFLAGS='-modcacherw -trimpath' GOBIN="$work/bin" CGO_ENABLED=0
export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
go install "$module/cmd/cfy-go@$commit" 2>go.log || { cat go.log; exit 1; }
try go-install "$work/bin/cfy-go" archive/blueprints
