#!/bin/sh
# Takes the hello and agent-local blueprints through their lives, on a daemon of its own.
# Usage: demo.sh PATH/TO/cfy-go
set -eu
program=$1
blueprint=$(dirname "$0")
data=$(mktemp -d)

run() {
	printf '\n$ cfy-go %s\n' "$*"
	"$program" --data-dir "$data" "$@"
}

"$program" serve --data-dir "$data" --listen 127.0.0.1:0 &
daemon=$!
finish() {
	# After a failure this stops the servers; after a success nothing is left to do.
	for deployment in hello agent-local; do
		"$program" --data-dir "$data" uninstall "$deployment" >/dev/null 2>&1 || true
	done
	kill "$daemon"
	wait "$daemon"
	rm -rf "$data"
}
trap finish EXIT
trap 'exit 1' INT TERM
until [ -s "$data/daemon.url" ]; do
	kill -0 "$daemon"
	sleep 0.05
done

run blueprints upload "$blueprint" -b hello
run deployments create hello -b hello -i servers=2
run executions start install -d hello
run executions start scale -d hello -p scalable_entity_name=servers -p delta=2
run executions start scale -d hello -p scalable_entity_name=servers -p delta=-1
run node-instances list -d hello
run executions start execute_operation -d hello -p operation=hello.ask
run deployments outputs hello
run uninstall hello

run install "$blueprint/../agent-local" -d agent-local
run agents list
run agents metrics -d agent-local
run uninstall agent-local
