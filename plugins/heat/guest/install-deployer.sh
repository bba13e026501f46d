#!/bin/sh
# An image with os-collect-config runs its software deployments itself.
command -v os-collect-config >/dev/null && exit 0
python=$(command -v python3 || command -v /usr/libexec/platform-python) || {
	echo "software deployments need python3 or os-collect-config" >&2
	exit 1
}
deployer="$python /var/lib/heat-cfntools/cfy-deployer"
if [ ! -d /run/systemd/system ]; then
	nohup $deployer </dev/null >>/var/log/cfy-deployer.log 2>&1 &
	exit 0
fi
cat >/etc/systemd/system/cfy-deployer.service <<END
[Unit]
Description=Software deployments from cfy-go
[Service]
ExecStart=$deployer
Restart=on-failure
RestartSec=5
KillMode=process
[Install]
WantedBy=multi-user.target
END
systemctl daemon-reload && systemctl enable --now --no-block cfy-deployer
