#!/bin/sh
# Builds the archives, the Debian packages and their checksums into dist/.
# Usage, from the root of a checkout: dist.sh OS/CPU...
set -eu
umask 022
here=cmd/packaging
export CGO_ENABLED=0
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export SOURCE_DATE_EPOCH
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

build() { GOOS=$1 GOARCH=$2 go build -buildvcs=true -trimpath -ldflags='-s -w' -o "$4" "./cmd/$3"; }

# A manager may serve hosts of either CPU, whatever its own is.
for cpu in amd64 arm64; do
	build linux $cpu cfy-agent "$stage/cfy-agent-linux-$cpu"
done
version=$(go version -m "$stage/cfy-agent-linux-amd64" | awk '$1 == "mod" { sub(/^v/, "", $3); print $3 }')
case $version in [0-9]*) ;; *) echo "Go found no version: build from a git checkout" >&2; exit 1 ;; esac

archive() {
	git ls-files -z README.md CHANGELOG.md docs blueprints | tar --null -T - -cf - | tar -C "$stage/$1" -xf -
	tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -cf "dist/$1.tar" "$1"
	gzip -n "dist/$1.tar"
}

deb() {
	root=$stage/deb-$2
	install -D -t "$root/usr/lib/cfy-go" "$stage/$1"/cfy-*
	install -D -m 644 -t "$root/lib/systemd/system" $here/cfy-go.service
	install -D -m 640 -t "$root/etc/cfy-go" $here/config.yaml
	install -D -t "$root/DEBIAN" $here/deb/postinst $here/deb/prerm $here/deb/postrm
	mkdir -p "$root/usr/bin" "$root/usr/share/doc/cfy-go"
	ln -s ../lib/cfy-go/cfy-go "$root/usr/bin/cfy-go"
	cp -R "$stage/$1"/*.md "$stage/$1/docs" "$stage/$1/blueprints" "$root/usr/share/doc/cfy-go"
	echo /etc/cfy-go/config.yaml >"$root/DEBIAN/conffiles"
	# To dpkg, "~" is what "-" is to Go: it sorts a pre-release first.
	sed "s/@VERSION@/$(echo "$version" | tr - '~')/; s/@CPU@/$2/; s/@SIZE@/$(du -sk "$root" | cut -f1)/" $here/deb/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/cfy-go_${version}_$2.deb" >/dev/null
}

for platform; do
	os=${platform%/*} cpu=${platform#*/}
	name=cfy-go_${version}_${os}_$cpu
	mkdir "$stage/$name"
	build "$os" "$cpu" cfy-go "$stage/$name/cfy-go"
	cp "$stage"/cfy-agent-linux-* "$stage/$name"
	archive "$name"
	if [ "$os" = linux ]; then deb "$name" "$cpu"; fi
done
cd dist
sha256sum cfy-go_* >SHA256SUMS
cat SHA256SUMS
