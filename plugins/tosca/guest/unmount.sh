# Unmounts the volume with the id $1 from $2, so that it can be detached with all its data written.
set -eu
serial=$(printf %.20s "$1")
if grep -q "^/dev/disk/by-id/.*$serial" /etc/fstab 2>/dev/null; then
	sed -i "\\,^/dev/disk/by-id/.*$serial,d" /etc/fstab
fi
if mountpoint -q -- "$2"; then
	sync
	umount -- "$2" || { fuser -kmM -TERM "$2" && sleep 5 && umount -- "$2"; } || mount -o remount,ro -- "$2"
fi
