#!/bin/sh
set -eu
# An operation that was cut off runs again, so the folder is recorded first and reused.
folder=$(ctx instance runtime-properties get folder '')
if [ -z "$folder" ]; then
	folder=$(mktemp -d)
	ctx instance runtime-properties folder "$folder"
	ctx instance update
fi
cd "$folder"
command -v go >/dev/null || ctx abort-operation "this blueprint builds its server with Go, which is not on the PATH"
ctx download-resource greeter/main.go "$folder/main.go" >/dev/null
echo "Building the greeter, which takes a while if Go has no cache yet"
go build -o greeter main.go
