#!/bin/sh
set -eu
mkdir -p /srv/site
echo "Hello from $(ctx instance id)" >/srv/site/index.html
cat >/etc/systemd/system/site.service <<'UNIT'
[Service]
ExecStart=/usr/bin/env python3 -m http.server --directory /srv/site 80
DynamicUser=yes
AmbientCapabilities=CAP_NET_BIND_SERVICE
Restart=always

[Install]
WantedBy=multi-user.target
UNIT
systemctl daemon-reload
systemctl enable --now site

for _ in $(seq 100); do
	if python3 -c 'import socket; socket.create_connection(("127.0.0.1", 80))' 2>/dev/null; then
		exit 0
	fi
	sleep 0.2
done
systemctl --no-pager status site || true
exit 1
