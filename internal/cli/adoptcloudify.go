package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/estate"
)

// cloudifyAdoption is one run of "adopt cloudify".
type cloudifyAdoption struct {
	*app
	request                        client.CloudifyAdoption
	username, caFile, securityConf string
}

func adoptCloudifyCommand(a *app) *cobra.Command {
	c := &cloudifyAdoption{app: a}
	command := a.offline("cloudify URL|SNAPSHOT",
		"Take over a Cloudify manager, a tenant of it (-t) or a deployment (-d); repeat it to continue", oneArgument, c.run)
	flags := command.Flags()
	flags.StringVarP(&c.request.Deployment, "deployment-id", "d", "", "take the deployment of this `id` alone")
	flags.BoolVar(&c.request.Preview, "preview", false, "print what would be taken and what would not, and change nothing")
	flags.BoolVar(&c.request.SkipRefused, "skip-refused", false, "take the rest, where a refusal would stop all")
	flags.StringVarP(&c.username, "username", "u", "",
		"the source's `administrator` (default: $CLOUDIFY_USERNAME, or admin), for $CLOUDIFY_PASSWORD or $CLOUDIFY_TOKEN")
	flags.StringVar(&c.caFile, "ca-file", "", "the `file` with the source's authority (default: $LOCAL_REST_CERT_FILE)")
	flags.StringVar(&c.securityConf, "security-conf", "",
		"the source's rest-security.conf, a `file` without which users come with no password")
	return command
}

func (c *cloudifyAdoption) run(ctx context.Context, args []string) (err error) {
	// The tenant is the source's, and need not be here yet.
	c.request.Tenant, c.tenant = c.tenant, estate.DefaultTenant
	if c.request.Deployment != "" {
		c.request.Tenant = cmp.Or(c.request.Tenant, estate.DefaultTenant)
	}
	if c.request.HashSalt, err = readHashSalt(c.securityConf); err != nil {
		return err
	}
	var copied archive.Spool
	defer copied.Close()
	snapshot, err := c.open(ctx, args[0], &copied)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := c.connect(ctx); err != nil {
		return err
	}
	report, err := c.api.AdoptCloudify(ctx, c.request, snapshot)
	if err != nil {
		return err
	}
	return c.conclude(report)
}

func readHashSalt(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	var conf struct {
		HashSalt string `json:"hash_salt"`
	}
	if json.Unmarshal(text, &conf) != nil || conf.HashSalt == "" {
		return "", fmt.Errorf("%s is not JSON with a hash_salt, as Cloudify's rest-security.conf is", file)
	}
	return conf.HashSalt, nil
}

// open returns a snapshot: the source itself, or one of a live manager that it has copied.
func (c *cloudifyAdoption) open(ctx context.Context, source string, copied *archive.Spool) (io.ReadCloser, error) {
	if !strings.Contains(source, "://") {
		if info, err := os.Stat(source); err == nil && (info.IsDir() || info.Size() > estate.MaxSize) {
			return nil, fmt.Errorf("%s is not a snapshot's zip file of up to %d GiB", source, estate.MaxSize>>30)
		}
		return os.Open(source)
	}
	manager, err := c.managerAt(source)
	if err != nil {
		return nil, err
	}
	c.tell("Reading %s", manager.URL)
	err = manager.Copy(ctx, estate.Scope{Tenant: c.request.Tenant, Deployment: c.request.Deployment}, copied)
	return io.NopCloser(copied.Content()), err
}

func (c *cloudifyAdoption) managerAt(source string) (*estate.Manager, error) {
	address, err := url.Parse(source)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, usagef("the source is neither a file nor an http or https URL")
	}
	password, _ := address.User.Password()
	manager := &estate.Manager{
		Username: cmp.Or(c.username, address.User.Username(), os.Getenv("CLOUDIFY_USERNAME"), "admin"),
		Password: cmp.Or(password, os.Getenv("CLOUDIFY_PASSWORD")), Token: os.Getenv("CLOUDIFY_TOKEN"),
	}
	if manager.Password == "" && manager.Token == "" {
		return nil, errors.New("set CLOUDIFY_PASSWORD or CLOUDIFY_TOKEN to that of the source's administrator")
	}
	isLocal := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	if address.Scheme == "http" && !isLocal {
		c.warn("over http, the password and all secrets cross the network in clear")
	}
	address.User, address.RawQuery, address.Fragment = nil, "", ""
	trusting, err := newClient(address.String(), "", cmp.Or(c.caFile, os.Getenv("LOCAL_REST_CERT_FILE")))
	if err != nil {
		return nil, err
	}
	manager.URL = trusting.URL
	if trusting.HTTP != nil {
		manager.Transport = trusting.HTTP.Transport
	}
	return manager, nil
}

func (c *cloudifyAdoption) conclude(report *client.CloudifyReport) error {
	refused, held := map[client.CloudifyFinding]bool{}, 0
	for _, f := range report.Findings {
		if f.Outcome == "refused" {
			refused[client.CloudifyFinding{Kind: f.Kind, Tenant: f.Tenant, ID: f.ID}] = true
		} else if f.Kind == "deployment" && (f.Outcome == "taken" || f.Outcome == "refreshed") {
			held++
		}
	}
	last := "Nothing was changed."
	if report.Applied && held > 0 {
		last = fmt.Sprintf("Adopted %s, held. Once Cloudify has stopped or has forgotten them, run "+
			"\"cfy-go adopt confirm --all\".", plural(held, "deployment"))
	} else if report.Applied {
		last = "Adopted no further deployment."
	}
	if err := conclude(c.app, report, "%s%s", describeFindings(report), last); err != nil {
		return err
	} else if len(refused) > 0 && !c.request.SkipRefused {
		return fmt.Errorf("%s refused: mend that at the source, or take the rest with --skip-refused",
			plural(len(refused), "record"))
	}
	return nil
}

// gathered has one finding for each record that is refused or has drifted, with all its reasons.
func gathered(findings []client.CloudifyFinding) (all []client.CloudifyFinding) {
	places := map[client.CloudifyFinding]int{}
	for _, f := range findings {
		record := f
		record.Reason = ""
		if i, seen := places[record]; seen && (f.Outcome == "refused" || f.Outcome == "drifted") {
			all[i].Reason += "\n" + f.Reason
		} else {
			places[record], all = len(all), append(all, f)
		}
	}
	return all
}

// describeFindings has a line for all records of which the same is said. A report comes in that order.
func describeFindings(report *client.CloudifyReport) string {
	headings := map[string]string{
		"taken": "To take", "refreshed": "To refresh, as the source has changed", "kept": "Here already", "noted": "Note",
		"drifted": "Drifted", "blocked": "Blocked by confinement", "left": "Does not come along", "refused": "Refused",
	}
	if report.Applied {
		headings["taken"], headings["refreshed"] = "Taken", "Refreshed, as the source has changed"
	}
	var text strings.Builder
	for rest, outcome := gathered(report.Findings), ""; len(rest) > 0; {
		first, names := rest[0], []string(nil)
		for ; len(rest) > 0 && rest[0].Outcome == first.Outcome && rest[0].Kind == first.Kind &&
			rest[0].Reason == first.Reason; rest = rest[1:] {
			names = append(names, strings.TrimPrefix(rest[0].Tenant+"/"+rest[0].ID, "/"))
		}
		if first.Outcome != outcome {
			outcome = first.Outcome
			fmt.Fprintf(&text, "%s:\n", headings[outcome])
		}
		subject := first.Kind
		if len(names) > 1 && first.Kind != "records" {
			subject = plural(len(names), first.Kind)
		}
		fmt.Fprintf(&text, "  %s %s\n", subject, strings.Join(names, ", "))
		if first.Reason != "" {
			fmt.Fprintf(&text, "    %s\n", strings.ReplaceAll(strings.TrimSpace(first.Reason), "\n", "\n    "))
		}
	}
	return text.String()
}
