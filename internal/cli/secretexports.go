package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

// passphraseFlags say how an export is sealed.
type passphraseFlags struct {
	given   string
	inClear bool
}

func (f *passphraseFlags) register(command *cobra.Command) {
	command.Flags().StringVarP(&f.given, "passphrase", "p", "", "the `passphrase` (default: read from standard input)")
	command.Flags().BoolVar(&f.inClear, "non-encrypted", false, "the file has the values in clear")
	command.MarkFlagsMutuallyExclusive("passphrase", "non-encrypted")
}

// read returns "" only for --non-encrypted.
func (f *passphraseFlags) read(a *app) (string, error) {
	if f.inClear {
		return "", nil
	}
	passphrase, err := a.askPassword(f.given, "Passphrase")
	if passphrase == "" && err == nil {
		err = usagef("give a passphrase, or --non-encrypted")
	}
	return passphrase, err
}

func exportSecretsCommand(a *app) *cobra.Command {
	const shortest = 8
	var sealing passphraseFlags
	var output, visibility, search string
	var allTenants bool
	run := func(ctx context.Context, _ []string) error {
		if _, err := os.Lstat(output); err == nil {
			return fmt.Errorf("%s exists, and an export replaces no file", output)
		}
		passphrase, err := sealing.read(a)
		if err != nil {
			return err
		} else if passphrase != "" && len(passphrase) < shortest {
			return usagef("a passphrase has at least %d characters", shortest)
		}
		query := url.Values{"_search": {search}, "_all_tenants": {strconv.FormatBool(allTenants)}}
		if visibility != "" {
			query.Set("visibility", visibility)
		}
		listed, badList := a.api.Secrets(ctx, query)
		secrets, err := a.api.ExportSecrets(ctx, query, client.SecretsExport{Passphrase: passphrase})
		if err != nil {
			return err
		} else if badList == nil && listed.Metadata.Pagination.Total > len(secrets) {
			a.warn("left out, as you may not read or export them: %s",
				plural(listed.Metadata.Pagination.Total-len(secrets), "secret"))
		}
		write := func(to io.Writer) error { return json.NewEncoder(to).Encode(secrets) }
		if err := datadir.CreateFile(output, write); err != nil {
			return err
		}
		return conclude(a, map[string]string{"path": output}, "Wrote %s to %s", plural(len(secrets), "secret"), output)
	}
	command := a.online("export", "Write the secrets that you may read to a new file", cobra.NoArgs, run)
	sealing.register(command)
	flags := command.Flags()
	flags.StringVarP(&output, "output-path", "o", "secrets.json", "the `file` to make")
	flags.StringVarP(&visibility, "visibility", "l", "", "keep those that are private, tenant or global")
	flags.StringVar(&search, "filter-by", "", "keep those whose key holds this `text`")
	flags.BoolVarP(&allTenants, "all-tenants", "a", false, "export those of each tenant that you may enter")
	return command
}

// readJSONFile says what the file should hold, as a decoder's error could quote a secret.
func readJSONFile[T any](name, content string, into *T) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	if err = json.Unmarshal(data, into); err == nil {
		return nil
	}
	if syntax, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		lines := bytes.Split(data[:syntax.Offset], []byte("\n"))
		name += fmt.Sprintf(":%d:%d", len(lines), utf8.RuneCount(lines[len(lines)-1]))
	}
	return fmt.Errorf("%s: this is not %s in JSON", name, content)
}

func importSecretsCommand(a *app) *cobra.Command {
	var sealing passphraseFlags
	var input, tenantMap string
	var override bool
	run := func(ctx context.Context, _ []string) error {
		request := client.SecretsImport{Override: client.Flag(override)}
		err := readJSONFile(input, "an export of secrets", &request.Secrets)
		if err == nil && tenantMap != "" {
			err = readJSONFile(tenantMap, "a map of tenants' names", &request.Tenants)
		}
		isSealed := func(s client.ExportedSecret) bool { return bool(s.Encrypted) }
		if err == nil && slices.ContainsFunc(request.Secrets, isSealed) {
			request.Passphrase, err = sealing.read(a)
		}
		if err != nil {
			return err
		}
		done, err := a.api.ImportSecrets(ctx, request)
		if err != nil {
			return err
		}
		return reportImport(a, request, done)
	}
	command := a.online("import", "Store the secrets of an export, of this program's or of Cloudify's", cobra.NoArgs, run)
	sealing.register(command)
	flags := command.Flags()
	flags.StringVarP(&input, "input-path", "i", "", "the export's `file`")
	flags.StringVarP(&tenantMap, "tenant-map", "m", "", "a JSON `file` that maps the export's tenants to those here")
	flags.BoolVar(&override, "override-collisions", false, "replace the secrets that are there already")
	require(command, "input-path")
	return command
}

func reportImport(a *app, request client.SecretsImport, done *client.ImportedSecrets) error {
	stored := len(request.Secrets) - len(done.Errors)
	for _, tenant := range slices.Sorted(maps.Keys(done.Colliding)) {
		if keys := done.Colliding[tenant]; !request.Override {
			stored -= len(keys)
			a.warn("tenant %s keeps its own %s: --override-collisions replaces them", tenant, strings.Join(keys, ", "))
		}
	}
	var refusals []error
	for i, secret := range request.Secrets {
		if reason := done.Errors[strconv.Itoa(i)][secret.Key]; reason != "" {
			refusals = append(refusals, fmt.Errorf("%s: %s", secret.Key, reason))
		}
	}
	return errors.Join(conclude(a, done, "Imported %s", plural(stored, "secret")), errors.Join(refusals...))
}
