package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/manager/policy"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

// lockPatience lets a command wait out a short one, or a daemon that is starting.
const lockPatience = 5 * time.Second

// connect finds the manager: that of --data-dir, else that of CFY_GO_URL, else
// that of the profile, else that of the user's data folder.
func (a *app) connect(ctx context.Context) (err error) {
	if a.api != nil {
		return nil
	}
	remote, err := a.remote()
	if remote != nil {
		a.api, err = remote.client()
	} else if err == nil {
		err = a.connectToFolder(ctx)
	}
	if err == nil {
		a.api.Tenant = cmp.Or(a.tenant, a.api.Tenant)
		a.warnOfUnusedNetwork()
	}
	return err
}

// remote returns nil if the command is to use a data folder.
func (a *app) remote() (*profile, error) {
	switch url := os.Getenv("CFY_GO_URL"); {
	case a.dataDir != "":
		return nil, nil
	case url != "" && a.profile == "":
		return &profile{URL: url, Token: os.Getenv("CFY_GO_TOKEN"), CAFile: os.Getenv("CFY_GO_CA_FILE")}, nil
	}
	all, err := readProfiles()
	if err != nil {
		return nil, err
	}
	return all.find(cmp.Or(a.profile, all.Active))
}

func (a *app) connectToFolder(ctx context.Context) error {
	config, err := a.managerConfig(slog.LevelWarn)
	if err != nil {
		return err
	}
	for giveUp := time.Now().Add(lockPatience); ctx.Err() == nil && time.Now().Before(giveUp); {
		if url, running := config.Dir.Daemon(); running {
			a.api, err = folderClient(config.Dir, url)
			return err
		}
		if err := a.checkFounded(config.Dir); err != nil {
			return err
		}
		// Each try itself waits a moment for the lock.
		if a.api, a.closeManager, err = daemon.InProcess(ctx, config); !errors.Is(err, bolt.ErrLocked) {
			return err
		}
	}
	return fmt.Errorf("another command is using %s: wait for it, or run \"cfy-go serve\" so that commands can share the folder", config.Dir)
}

// checkFounded keeps a mistyped --data-dir from passing for an empty manager.
func (a *app) checkFounded(dir datadir.Dir) error {
	if a.founds || a.dataDir == "" || a.storeURL != "" {
		return nil
	}
	_, err := dir.StoreSize()
	if errors.Is(err, datadir.ErrNoStore) {
		return fmt.Errorf("%w: check --data-dir, or begin one there with \"serve\", \"install\" or \"blueprints upload\"", err)
	}
	return err
}

func folderClient(dir datadir.Dir, url string) (*client.Client, error) {
	token, err := os.ReadFile(dir.Path(datadir.TokenFile))
	if err != nil && os.Getenv("CFY_GO_TOKEN") == "" {
		if dir.Member() != "" && errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("a cluster's manager serves %s, and only the first one has %s: copy that file here, or set CFY_GO_TOKEN", dir, datadir.TokenFile)
		}
		return nil, fmt.Errorf("a daemon serves %s, and CFY_GO_TOKEN is not set: %w", dir, err)
	}
	return newClient(url, cmp.Or(string(token), os.Getenv("CFY_GO_TOKEN")), dir.Path(datadir.CAFile))
}

// newClient trusts the authority in caFile alone, or with "" those of the system.
func newClient(url, token, caFile string) (*client.Client, error) {
	c := &client.Client{URL: strings.TrimSuffix(strings.TrimSuffix(url, "/"), client.BasePath), Token: strings.TrimSpace(token)}
	if !strings.HasPrefix(url, "https://") || caFile == "" {
		return c, nil
	}
	authority, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s holds no certificate", caFile)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	c.HTTP = &http.Client{Transport: transport}
	return c, nil
}

func (a *app) inProcess() bool { return a.closeManager != nil }

func (a *app) managerConfig(level slog.Level) (config daemon.Config, err error) {
	if a.verbosity > 0 {
		level = slog.LevelDebug
	}
	config = daemon.Config{
		Dir: datadir.Dir(a.dataDir), StoreURL: a.storeURL, KeyFile: a.keyFile, Plugins: a.Plugins, Workers: cmp.Or(max(a.workers, 0), daemon.DefaultWorkers),
		Agents: a.network, Signals: a.signals, Version: version(), Logger: slog.New(slog.NewTextHandler(a.Err, &slog.HandlerOptions{Level: level})),
	}
	if config.Compiler, err = a.compiler(); err == nil && config.Dir == "" {
		config.Dir, err = datadir.Default()
	}
	return config, err
}

func (a *app) serve() *cobra.Command {
	var endpoint daemon.Endpoint
	var hostFailureAfter, stopGrace time.Duration
	var capacity int
	var team teamFlags
	var operations operationFlags
	command := a.offline("serve", "Run the daemon", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		config, err := a.managerConfig(slog.LevelInfo)
		if err != nil {
			return err
		}
		if config.HostFailureAfter = hostFailureAfter; hostFailureAfter < time.Second {
			return usagef("--host-failure-after must be 1s or more")
		}
		config.Capacity, config.StopGrace = max(capacity, 0), stopGrace
		operations.apply(a, &config)
		if err := team.apply(&config); err != nil {
			return err
		}
		return daemon.Serve(ctx, config, endpoint)
	})
	command.Flags().StringVar(&endpoint.Listen, "listen", "127.0.0.1:8470", "the API's `HOST:PORT`; off loopback it is served with TLS")
	command.Flags().StringArrayVar(&endpoint.Names, "tls-name", nil, "a further `name` or address for the API's certificate")
	command.Flags().IntVar(&a.workers, "workers", daemon.DefaultWorkers, "how many operations one execution runs at once")
	command.Flags().DurationVar(&hostFailureAfter, "host-failure-after", policy.DefaultSilence, "the silence on which a host_failure policy fires")
	command.Flags().IntVar(&capacity, "capacity", daemon.DefaultCapacity, "how many operations all executions run at once")
	command.Flags().DurationVar(&stopGrace, "stop-grace", 20*time.Second, "how long running operations may take to end when the daemon stops")
	operations.register(command, &endpoint)
	a.registerStore(command)
	a.registerNetwork(command)
	team.register(command)
	return command
}
