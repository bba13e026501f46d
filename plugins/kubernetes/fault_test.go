//go:build !cloud

package kubernetes_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
)

func TestNoCrashOrLostReplyLeavesAnOrphan(t *testing.T) {
	run := func(crashAt, lose int) (commits, writes int) {
		t.Run(fmt.Sprintf("crash %d, reply %d", crashAt, lose), func(t *testing.T) {
			s, f := newFake(t)
			d := s.example()
			d.CrashAt(crashAt)
			f.LoseReply(lose)
			must(t, d.Install())
			s.expectExists(true, "v1", "Service", "web")
			must(t, d.Uninstall())
			commits, writes = d.Commits, f.Writes()
		})
		return commits, writes
	}
	commits, writes := run(0, 0)
	for n := range commits {
		run(n+1, 0)
	}
	for n := range writes {
		run(0, n+1)
	}
}

func (s *site) configured(clientConfig string) *blueprinttest.Deployment {
	return s.deploy(latest, `
  map:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties: {definition: {metadata: {name: settings}}, client_config: `+clientConfig+`}`)
}

func TestEveryFormOfConfiguration(t *testing.T) {
	s, f := newFake(t)
	embedded := f.kubeconfig("certificate-authority-data: " + base64.StdEncoding.EncodeToString(f.certificate()))
	s.addFile("cluster/config", f.kubeconfig("certificate-authority: ca.pem"))
	s.addFile("cluster/ca.pem", string(f.certificate()))
	for _, configuration := range []string{
		"blueprint_file_name: cluster/config",
		"file_content: " + embedded,
		fmt.Sprintf("file_content: %q", "\ufeff"+embedded+"\r\n"),
		fmt.Sprintf("api_options: {host: '%s', api_key: %s, ssl_ca_cert: %q}", f.URL, token, f.certificate()),
		fmt.Sprintf("api_options: {host: '%s', api_key: %s, verify_ssl: false}", f.Listener.Addr(), token),
	} {
		d := s.configured("{configuration: {" + configuration + "}}")
		must(t, d.Install())
		d.Expect("default", "map", "kubernetes", "metadata", "namespace")
		if !slices.Contains(d.Concealed(), token) {
			t.Errorf("%s: the token is not concealed", configuration)
		}
		must(t, d.Uninstall())
	}
}

func TestAGoogleAccountGivesTheToken(t *testing.T) {
	s, f := newFake(t)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600}`, token)
	}))
	t.Cleanup(issuer.Close)
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	account := value.SpacedJSON(map[string]any{
		"client_email": "robot@example.com", "token_uri": issuer.URL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{
			Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key),
		})),
	})
	must(t, s.configured(
		fmt.Sprintf("{configuration: {api_options: {host: '%s', verify_ssl: false}}, authentication: "+
			"{gcp_service_account: %s}}", f.URL, account)).Install())
}

func TestBadConfigurations(t *testing.T) {
	s, f := newFake(t)
	wrong := s.configured(fmt.Sprintf("{configuration: {api_options: {host: '%s', api_key: wrong, verify_ssl: false}}}",
		f.URL))
	mustFail(t, wrong.Preflight(), `node "map"`, f.URL, "credentials")
	for clientConfig, want := range map[string]string{
		"{}": "no cluster is named",
		"{configuration: {file_content: {kind: Config}}}":           "has no current-context",
		"{configuration: {blueprint_file_name: absent}}":            "reading the kubeconfig",
		"{authentication: {azure_service_account: {client_id: x}}}": "azure_service_account is not supported",
		"{configuration: {api_options: {host: '" + f.URL + "'}}}":   "certificate",
		"{configuration: {api_options: {host: '" + f.URL +
			"', key_file: absent}}}": "key_file is neither PEM text nor a file",
	} {
		mustFail(t, s.configured(clientConfig).Install(), want)
	}
}
