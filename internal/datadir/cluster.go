package datadir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/postgres"
)

// memberFile holds the name of the folder's manager, once that has been in a cluster.
const memberFile = "member"

// Member returns the name of the folder's manager in its cluster, or "".
func (d Dir) Member() string {
	name, _ := os.ReadFile(d.Path(memberFile)) // MemberOrNew tells why it cannot be read
	return strings.TrimSpace(string(name))
}

// MemberOrNew makes up a name for a manager that has none, and does not keep it.
func (d Dir) MemberOrNew() (string, error) {
	known, err := os.ReadFile(d.Path(memberFile))
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(known)), err
	}
	host, err := os.Hostname()
	return host + "-" + strings.ToLower(rand.Text()[:5]), err
}

// JoinCluster opens the store at a PostgreSQL URL, as OpenStore does the folder's
// own. It returns the name that the folder's manager has there. A guest only
// reads and writes, and is given no executions.
func (d Dir) JoinCluster(
	ctx context.Context, url, keyFile string, guest bool,
) (s *store.Store, name string, err error) {
	if err := d.prepare(); err != nil {
		return nil, "", err
	}
	if name, err = d.MemberOrNew(); err != nil {
		return nil, "", err
	}
	backend, err := postgres.Open(ctx, postgres.Config{URL: url, Name: name, Guest: guest})
	if err != nil {
		return nil, "", err
	}
	if s, err = d.unlock(ctx, backend, keyFile); err == nil && name != d.Member() && !guest {
		if err = WriteFile(d.Path(memberFile), []byte(name+"\n")); err != nil {
			return nil, "", errors.Join(err, s.Close())
		}
	}
	return s, name, err
}

// checkNotMember keeps a command from falling back on a store that the folder's
// manager has left, or never had.
func (d Dir) checkNotMember() error {
	if _, err := os.Stat(d.Path(memberFile)); err == nil {
		return fmt.Errorf("%s is the folder of a cluster's manager: start that with \"serve --store\", "+
			"or name another with CFY_GO_URL. To use the folder alone, delete %s",
			d, d.Path(memberFile))
	}
	return nil
}
