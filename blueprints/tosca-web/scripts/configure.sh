#!/bin/sh
set -eu
printf %s "$argument" >"/opt/example/$name.conf"
cat >"/etc/systemd/system/$name.service" <<END
[Service]
ExecStart=/usr/bin/python3 /opt/example/$name.py
[Install]
WantedBy=multi-user.target
END
systemctl daemon-reload
