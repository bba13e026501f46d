# Stops and disables Cloudify's agent $name, and leaves its files and all that its scripts have started.
set -e

drop_respawn() {
	table=$(crontab "$@" -l 2>/dev/null) || return 0
	case $table in
	*"/$name-respawn.sh"*) { printf '%s\n' "$table" | grep -vF -- "/$name-respawn.sh" || true; } | crontab "$@" - ;;
	esac
}
drop_respawn
if [ "$(id -u)" = 0 ] && [ -n "$user" ]; then drop_respawn -u "$user"; fi

for service in $services; do
	if [ -x "/etc/init.d/$service" ] && grep -qi 'cloudify\|celery' "/etc/init.d/$service"; then
		if command -v update-rc.d >/dev/null; then update-rc.d -f "$service" remove; else /sbin/chkconfig "$service" off; fi
		"/etc/init.d/$service" stop
	elif [ -d /run/systemd/system ] && systemctl cat "$service.service" 2>/dev/null | grep -q 'cloudify_agent\|celery'; then
		# What its scripts have started is in its control group, which a plain stop would end.
		mkdir -p "/run/systemd/system/$service.service.d"
		printf '[Service]\nKillMode=process\n' >"/run/systemd/system/$service.service.d/spare.conf"
		systemctl daemon-reload
		if [ "$(systemctl show -p KillMode "$service.service")" != KillMode=process ]; then
			echo "stopping $service would also end the programs that it has started" >&2
			exit 1
		fi
		systemctl disable "$service.service"
		systemctl stop "$service.service"
	fi
done

# A detached agent is known by its arguments, as the number in its pid file may since have gone to another process.
workers() {
	for arguments in $(grep -las 'cloudify_agent\.' /proc/[0-9]*/cmdline); do
		case $(tr '\0\n' '||' <"$arguments" 2>/dev/null) in
		*"|-m|cloudify_agent.worker|"*"|--name|$name|"* | *celery*"|--hostname=$name|"*)
			basename "${arguments%/cmdline}"
			;;
		esac
	done
}
for signal in TERM 0 0 0 0 0 0 0 0 0 KILL 0; do
	left=$(workers)
	[ -n "$left" ] || exit 0
	kill -s "$signal" $left 2>/dev/null || true
	sleep 1
done
echo "its process $left does not end" >&2
exit 1
