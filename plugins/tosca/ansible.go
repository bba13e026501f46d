package tosca

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

//go:embed guest/cfy_outputs.py
var outputsCallback string

// playbookProgram takes the run's folder and the playbook. Ansible refuses pipes that do not block, and tells of a
// failed task on its standard output.
const playbookProgram = `set -- %s
cd "$1/files" || exit
export CFY_OUTPUTS="$1/outputs" ANSIBLE_CALLBACK_PLUGINS="$1/callbacks" ANSIBLE_NOCOLOR=1 ANSIBLE_RETRY_FILES_ENABLED=0
export ANSIBLE_LOCAL_TEMP="$1/temp" ANSIBLE_SSH_CONTROL_PATH_DIR="$1/temp" ANSIBLE_SSH_ARGS="-o ControlMaster=no"
export LC_ALL=C.UTF-8
{ ansible-playbook -i "$1/inventory.json" -e "@$1/inputs.json" "./$2" </dev/null 2>&1; echo $? >"$1/code"; } | cat
exit "$(cat "$1/code")"
`

// runPlaybook runs Ansible on the manager's machine, with an inventory that has just the step's host.
func (j *job) runPlaybook(ctx context.Context, s step, h host) (map[string]any, error) {
	here, files := h, map[string]string{"callbacks/cfy_outputs.py": outputsCallback}
	hosts := map[string]any{"localhost": map[string]any{
		"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}",
	}}
	if g, isGuest := h.(*guest); isGuest {
		var err error
		if here, err = openManager(j.call); err != nil {
			return nil, err
		}
		defer here.close()
		files["key"] = strings.TrimSpace(g.target.Keys[0]) + "\n"
		files["known_hosts"] = "host " + g.client.HostKey() + "\n"
		hosts = map[string]any{"host": g.connection(here.folder())}
	}
	inputs, _, err := copier{j.call, here}.prepare(ctx, s, path.Join(here.folder(), treeFolder))
	if err != nil {
		return nil, err
	}
	files["inventory.json"] = value.SpacedJSON(map[string]any{"all": map[string]any{"hosts": hosts}})
	files["inputs.json"] = value.SpacedJSON(value.Transform(inputs, literal))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := here.write(ctx, name, strings.NewReader(files[name])); err != nil {
			return nil, err
		}
	}
	program := fmt.Sprintf(playbookProgram, shell.Quote(here.folder(), s.primary.place()))
	if err := here.execute(ctx, s.primary.file, program); err != nil {
		return nil, err
	}
	return readOutputs(ctx, s, here)
}

// connection returns the variables with which Ansible logs in as we have, and holds the host to the same key.
func (g *guest) connection(folder string) map[string]any {
	return map[string]any{
		"ansible_host": literal(g.target.Host), "ansible_port": int64(g.target.Port), "ansible_user": literal(g.target.User),
		"ansible_ssh_private_key_file": path.Join(folder, "key"), "ansible_python_interpreter": "auto_silent",
		"ansible_ssh_common_args": "-F /dev/null -o IdentitiesOnly=yes -o HostKeyAlias=host -o StrictHostKeyChecking=yes " +
			"-o " + shell.Quote("UserKnownHostsFile="+path.Join(folder, "known_hosts")),
	}
}

// literal keeps Ansible from reading a text as a template.
func literal(v any) any {
	if text, isText := v.(string); isText && slices.ContainsFunc([]string{"{{", "{%", "{#"}, func(opening string) bool {
		return strings.Contains(text, opening)
	}) {
		return map[string]any{"__ansible_unsafe": text}
	}
	return v
}
