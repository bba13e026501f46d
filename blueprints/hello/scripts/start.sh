#!/bin/sh
set -eu
name=$(ctx instance id)
rm -f "$folder/$name"
nohup "$folder/greeter" serve "$folder/$name" "$greeting from $name" >"$folder/$name.log" 2>&1 &
until [ -s "$folder/$name" ]; do
	kill -0 $! || { cat "$folder/$name.log"; exit 1; }
	sleep 0.02
done
ctx instance runtime-properties url "$(cat "$folder/$name")"
