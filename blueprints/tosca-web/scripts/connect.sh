#!/bin/sh
printf 'http://%s:%s/' "$address" "$port" >/opt/example/counter.url
