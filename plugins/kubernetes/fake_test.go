//go:build !cloud

package kubernetes_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/kubernetes/kubetest"
)

const token = kubetest.Token

type fake struct {
	*httptest.Server
	*kubetest.Cluster
}

// newSite gives the contract tests a fake, which must be empty when they end.
func newSite(t *testing.T) *site {
	s, _ := newFake(t)
	return s
}

func newFake(t *testing.T) (*site, *fake) {
	f := &fake{Cluster: kubetest.New()}
	f.Server = httptest.NewUnstartedServer(f.Cluster)
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.StartTLS()
	t.Cleanup(func() {
		f.Close()
		for _, path := range f.Paths() {
			t.Errorf("left in the cluster: %s", path)
		}
	})
	path := filepath.Join(t.TempDir(), "kube config")
	must(t, os.WriteFile(path,
		[]byte(f.kubeconfig("certificate-authority-data: "+base64.StdEncoding.EncodeToString(f.certificate()))), 0o600))
	return connect(t, path), f
}

func (f *fake) certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})
}

func (f *fake) kubeconfig(trust string) string {
	return fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], "+
		"clusters: [{name: c, cluster: {server: '%s', %s}}], users: [{name: u, user: {token: %s}}]}", f.URL, trust, token)
}
