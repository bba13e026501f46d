package service

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

func hasSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

// unit has KillMode=process, as what scripts have started must outlive the
// agent. Its last step runs as root, and clears up after an agent that has
// retired.
const unit = `[Unit]
Description=cfy-go agent %[1]s
Wants=network-online.target
After=network-online.target
ConditionPathExists=%[5]s

[Service]
User=%[2]s
ExecStart=%[3]s run %[4]s
Restart=on-failure
RestartSec=1
StartLimitInterval=0
KillMode=process
PermissionsStartOnly=true
ExecStopPost=/bin/sh -c '[ -e "$$0/agent.json" ] || ` +
	`{ systemctl disable --no-reload %%n; rm -rf "$$0" /etc/systemd/system/%%n; }' %[4]s

[Install]
WantedBy=multi-user.target
`

func unitName(setup wire.Setup) string { return "cfy-agent-" + setup.Name + ".service" }

func unitFile(setup wire.Setup) string { return "/etc/systemd/system/" + unitName(setup) }

func startUnit(f Folder, setup wire.Setup, o owner) error {
	escape := strings.NewReplacer("%", "%%").Replace
	text := fmt.Sprintf(unit, setup.Name, o.name, escape(strconv.Quote(f.Binary())), escape(strconv.Quote(string(f))),
		escape(f.path(setupFile)))
	if err := replace(unitFile(setup), 0o644, strings.NewReader(text), nil); err != nil {
		return err
	}
	// Waiting could block for good inside a boot script.
	for _, args := range [][]string{
		{"daemon-reload"}, {"enable", unitName(setup)}, {"restart", "--no-block", unitName(setup)},
	} {
		if output, err := exec.Command("systemctl", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("systemctl %s: %w: %s", args[0], err, output)
		}
	}
	return nil
}

// removeUnit may find that the unit has removed itself.
func removeUnit(setup wire.Setup) {
	_ = exec.Command("systemctl", "disable", "--now", unitName(setup)).Run()
	_ = os.Remove(unitFile(setup))
}

// respawn starts the agent again whenever it fails, for as long as it is installed.
const respawn = `until "$0" run "$1" || [ ! -e "$1/agent.json" ]; do sleep 1; done >>"$1/` + logFile + `" 2>&1`

func detach(f Folder, o owner) error {
	cmd := exec.Command("/bin/sh", "-c", respawn, f.Binary(), string(f))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true, Credential: o.other}
	if o.other != nil {
		cmd.Env = append(os.Environ(), "HOME="+o.home, "USER="+o.name, "LOGNAME="+o.name)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
