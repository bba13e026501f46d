#!/bin/sh
set -eu
url=$(ctx instance runtime-properties url)
answer=$("$folder/greeter" ask "$url")
echo "$url says: $answer"
