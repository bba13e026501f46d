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

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/api/signals"
	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/plugins"
)

// lockPatience lets a command wait out a short one, or a daemon that is starting.
const lockPatience = 5 * time.Second

// connection leads to a manager: a daemon, or one that it starts in this process.
type connection struct {
	*console
	Plugins plugins.Set

	// The flags that say which manager it is, and how one in process is set up.
	dataDir, keyFile, importMap, tenant, profile string
	storeURL                                     string
	workers                                      int
	network                                      hub.Network
	signals                                      signals.Config
	// founds tells that the command may be the first in a data folder.
	founds bool
	// needsNoStore tells that it is a preview which an empty manager can give.
	needsNoStore bool

	// api is set by connect, and closeManager too if the manager is in process.
	api          *client.Client
	closeManager func() error
}

// connect finds the manager: that of --data-dir, else that of CFY_GO_URL, else
// that of the profile, else that of the user's data folder.
func (c *connection) connect(ctx context.Context) (err error) {
	if c.api != nil {
		return nil
	}
	remote, err := c.remote()
	if remote != nil {
		c.api, err = remote.client()
	} else if err == nil {
		err = c.connectToFolder(ctx)
	}
	if err == nil {
		c.api.Tenant = cmp.Or(c.tenant, c.api.Tenant)
		c.warnOfUnusedNetwork()
	}
	return err
}

// remote returns nil if the command is to use a data folder.
func (c *connection) remote() (*profile, error) {
	switch url := os.Getenv("CFY_GO_URL"); {
	case c.dataDir != "":
		return nil, nil
	case url != "" && c.profile == "":
		return &profile{URL: url, Token: os.Getenv("CFY_GO_TOKEN"), CAFile: os.Getenv("CFY_GO_CA_FILE")}, nil
	}
	all, err := readProfiles()
	if err != nil {
		return nil, err
	}
	return all.find(cmp.Or(c.profile, all.Active))
}

func (c *connection) connectToFolder(ctx context.Context) error {
	config, err := c.managerConfig(slog.LevelWarn)
	if err != nil {
		return err
	}
	for giveUp := time.Now().Add(lockPatience); ctx.Err() == nil && time.Now().Before(giveUp); {
		if url, running := config.Dir.Daemon(); running {
			c.api, err = folderClient(config.Dir, url)
			return err
		}
		if _, err := config.Dir.StoreSize(); c.needsNoStore && c.storeURL == "" && errors.Is(err, datadir.ErrNoStore) {
			return c.connectToScratch(ctx, config)
		}
		if err := c.checkFounded(config.Dir); err != nil {
			return err
		}
		// Each try itself waits a moment for the lock.
		if c.api, c.closeManager, err = daemon.InProcess(ctx, config); !errors.Is(err, bolt.ErrLocked) {
			return err
		}
	}
	return fmt.Errorf("another command is using %s: wait for it, or run \"cfy-go serve\" so that commands can "+
		"share the folder", config.Dir)
}

// connectToScratch starts a manager that leaves nothing behind.
func (c *connection) connectToScratch(ctx context.Context, config daemon.Config) error {
	dir, remove, err := datadir.Scratch()
	if err != nil {
		return err
	}
	config.Dir, config.KeyFile = dir, ""
	api, closeManager, err := daemon.InProcess(ctx, config)
	if err != nil {
		remove()
		return err
	}
	c.api, c.closeManager = api, func() error {
		defer remove()
		return closeManager()
	}
	return nil
}

// checkFounded keeps a mistyped --data-dir from passing for an empty manager.
func (c *connection) checkFounded(dir datadir.Dir) error {
	if c.founds || c.dataDir == "" || c.storeURL != "" {
		return nil
	}
	_, err := dir.StoreSize()
	if errors.Is(err, datadir.ErrNoStore) {
		return fmt.Errorf("%w: check --data-dir, or begin one there with \"serve\", \"install\" or \"blueprints upload\"",
			err)
	}
	return err
}

func folderClient(dir datadir.Dir, url string) (*client.Client, error) {
	token, err := os.ReadFile(dir.Path(datadir.TokenFile))
	if err != nil && os.Getenv("CFY_GO_TOKEN") == "" {
		if dir.Member() != "" && errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("a cluster's manager serves %s, and only the first one has %s: "+
				"copy that file here, or set CFY_GO_TOKEN", dir, datadir.TokenFile)
		}
		return nil, fmt.Errorf("a daemon serves %s, and CFY_GO_TOKEN is not set: %w", dir, err)
	}
	return newClient(url, cmp.Or(string(token), os.Getenv("CFY_GO_TOKEN")), dir.Path(datadir.CAFile))
}

// newClient takes the URLs of a cluster's managers with commas between. It trusts the authority in
// caFile alone, or with "" those of the system.
func newClient(urls, token, caFile string) (*client.Client, error) {
	var managers []string
	for url := range strings.SplitSeq(urls, ",") {
		managers = append(managers, strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(url), "/"), client.BasePath))
	}
	transport := http.DefaultTransport
	if strings.Contains(urls, "https://") && caFile != "" {
		var err error
		if transport, err = transportTrusting(caFile); err != nil {
			return nil, err
		}
	}
	if len(managers) > 1 {
		transport = &client.Failover{URLs: managers, Transport: transport}
	}
	return &client.Client{URL: managers[0], Token: strings.TrimSpace(token), HTTP: &http.Client{Transport: transport}}, nil
}

func transportTrusting(caFile string) (*http.Transport, error) {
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
	return transport, nil
}

func (c *connection) failsOver() bool {
	_, does := cmp.Or(c.api.HTTP, http.DefaultClient).Transport.(*client.Failover)
	return does
}

func (c *connection) inProcess() bool { return c.closeManager != nil }

func (c *connection) managerConfig(level slog.Level) (config daemon.Config, err error) {
	if c.verbosity > 0 {
		level = slog.LevelDebug
	}
	config = daemon.Config{
		Dir:      datadir.Dir(c.dataDir),
		StoreURL: c.storeURL,
		KeyFile:  c.keyFile,
		Plugins:  c.Plugins,
		Workers:  cmp.Or(max(c.workers, 0), daemon.DefaultWorkers),
		Agents:   c.network,
		Signals:  c.signals,
		Version:  version(),
		Logger:   slog.New(slog.NewTextHandler(c.Err, &slog.HandlerOptions{Level: level})),
	}
	if config.Compiler, err = c.compiler(); err == nil && config.Dir == "" {
		config.Dir, err = datadir.Default()
	}
	return config, err
}
