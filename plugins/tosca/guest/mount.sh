# Mounts the volume with the id $1 at $2, now and at each boot. It is formatted only if it holds nothing.
# A disk is known by its serial number, as the name that a cloud reports may be another disk's.
set -eu
serial=$(printf %.20s "$1")
mkdir -p -- "$2"
if [ -z "$(find /dev -maxdepth 1 -type b | head -n 1)" ]; then
	echo "This server shows no disks at all, so $2 is a plain folder and not on the volume $1." >&2
	exit
fi
tries=0
until disk=$(find /dev/disk/by-id -name "*$serial*" ! -name '*-part*' 2>/dev/null | grep -m 1 .); do
	tries=$((tries + 1))
	[ $tries -le 300 ] || { echo "no disk has the serial number $serial" >&2; exit 1; }
	sleep 1
done
found=0
blkid -p "$disk" >/dev/null || found=$?
case $found in
0) ;;
2) mkfs.ext4 -q "$disk" ;;
*) echo "cannot tell whether $disk holds data" >&2; exit 1 ;;
esac
[ ! -e "$disk-part1" ] || disk=$disk-part1
# Another disk may be there: cloud-init puts the ephemeral one at /mnt.
[ "$(df -P -- "$2" | sed -n '2s/ .*//p')" -ef "$disk" ] || mount -- "$disk" "$2"
grep -qF "$disk " /etc/fstab ||
	printf '%s %s auto defaults,nofail 0 2\n' "$disk" "$(printf %s "$2" | sed 's/\\/\\134/g; s/ /\\040/g')" >>/etc/fstab
