#!/bin/sh
set -eu
mkdir -p /srv/site
printf '%s\n' "$page" >/srv/site/index.html
cat >/etc/systemd/system/site.service <<END
[Service]
ExecStart=/usr/bin/python3 -m http.server --directory /srv/site 80
[Install]
WantedBy=multi-user.target
END
systemctl enable --now site
curl --silent --show-error --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1/
