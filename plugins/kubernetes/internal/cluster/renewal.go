package cluster

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // the one auth-provider that kubectl still has
	"k8s.io/client-go/rest"

	"github.com/cfy-go/cfy-go/plugins"
)

// restClient returns a client that renews the tokens of an auth-provider and of an exec command.
func restClient(config *rest.Config, engine plugins.Engine) (*rest.RESTClient, error) {
	if stated := config.AuthProvider; stated != nil {
		for _, key := range []string{"id-token", "refresh-token", "client-secret"} {
			if stated.Config[key] != "" {
				engine.Conceal(stated.Config[key])
			}
		}
		// The library keeps one provider for each address and issuer, whoever the user is.
		address := fmt.Sprintf("%s %x", config.Host, sha256.Sum256(fmt.Append(nil, stated.Config)))
		persister := config.AuthConfigPersister
		if persister == nil {
			persister = inMemory{}
		}
		provider, err := rest.GetAuthProvider(address, stated, persister)
		if err != nil {
			return nil, err
		}
		config.AuthProvider = nil
		config.Wrap(provider.WrapTransport)
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if config.ExecProvider != nil {
		client.Transport = secondChance{client.Transport}
	}
	return rest.UnversionedRESTClientForConfigAndClient(config, client)
}

// inMemory leaves renewed tokens with the provider, for a kubeconfig that is in no file.
type inMemory struct{}

func (inMemory) Persist(map[string]string) error { return nil }

// secondChance repeats a request after a 401. By then the library has run the
// exec command for a new token, but it uses that only from the next request on.
type secondChance struct{ http.RoundTripper }

func (s secondChance) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := s.RoundTripper.RoundTrip(request.Clone(request.Context()))
	if err != nil || reply.StatusCode != http.StatusUnauthorized {
		return reply, err
	}
	reply.Body.Close()
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return s.RoundTripper.RoundTrip(again)
}
