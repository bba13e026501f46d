# Installs the agent of cfy-go: as a systemd service if run as root, else detached.
umask 077
dir=$(mktemp -d "${HOME:-/root}/.cfy-agent-XXXXXX") && cd "$dir" || exit
trap 'rm -rf "$dir"' EXIT
printf '%s' "$authority" >ca.crt
# The token goes in files, as other users can read arguments.
printf 'user = %s:%s\n' "$id" "$token" >curlrc
printf 'user = %s\npassword = %s\n' "$id" "$token" >wgetrc

# ask PATH OUTPUT [BODY] gives 0 for success, 2 for a refusal, 1 for no answer from any manager.
set -f
ask() {
	for gate in $gates; do
		ask_one "$gate$1" "$2" "$3" && return
		[ $? = 2 ] && return 2
	done
	return 1
}

ask_one() {
	if command -v curl >/dev/null; then
		status=$(curl -sS -K curlrc --cacert ca.crt --noproxy '*' --connect-timeout 10 -w '%{http_code}' -o "$2" ${3:+--data-binary "@$3"} "$1") || return 1
		case $status in 200) ;; 5??) return 1 ;; *) return 2 ;; esac
	else
		WGETRC=wgetrc wget -nv --ca-certificate ca.crt --no-proxy --auth-no-challenge --content-on-error -T 10 -t 1 -O "$2" ${3:+--post-file "$3"} "$1" 2>said
		status=$?
		cat said >&2
		case $status in 0) ;; 6 | 8) grep -q ' 5[0-9][0-9]:' said && return 1 || return 2 ;; *) return 1 ;; esac
	fi
}

fail() {
	cat "$1" >&2
	ask "$failure_path" /dev/null "$1"
	exit 1
}

command -v curl >/dev/null || command -v wget >/dev/null || { echo "the agent's script needs curl or wget" >&2; exit 1; }
tries=0
until ask "$binary_path?cpu=$(uname -m)" cfy-agent 2>log; do
	[ $? = 2 ] && fail cfy-agent
	cat log >&2
	tries=$((tries + 1))
	[ $tries -lt 200 ] || fail log
	sleep 3
done
chmod +x cfy-agent
# The manager may be restarting. If it answers, though, the failure is the host's.
until printf '%s' "$setup" | ./cfy-agent install 2>log; do
	cat log >&2
	tries=$((tries + 1))
	if ask "$failure_path" /dev/null log || [ $? = 2 ] || [ $tries -ge 200 ]; then exit 1; fi
	sleep 3
done
