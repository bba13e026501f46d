#!/bin/sh
set -eu
name=$(ctx instance id)
url=$(ctx instance runtime-properties get url '')
rm -f "$folder/$name"
while "$folder/greeter" ask "$url" 2>/dev/null | grep -qF "$name"; do
	sleep 0.02
done
ctx instance runtime-properties pop url '' >/dev/null
