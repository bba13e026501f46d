package cluster

import (
	"k8s.io/client-go/rest"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cfy-go/cfy-go/plugins"
)

// usesMachine tells whether any entry would read a file or run a program.
func usesMachine(config *kubeconfig.Config) bool {
	for _, cluster := range config.Clusters {
		if cluster.CertificateAuthority != "" {
			return true
		}
	}
	for _, user := range config.AuthInfos {
		if user.ClientCertificate+user.ClientKey+user.TokenFile != "" || user.Exec != nil || user.AuthProvider != nil {
			return true
		}
	}
	return false
}

// confine gives a confined tenant a transport of its own, as the library's are
// shared and use the manager's proxy.
func confine(config *rest.Config, confinement plugins.Confinement) (err error) {
	if !confinement.Confined() {
		return nil
	}
	transport := confinement.Transport()
	transport.Proxy, transport.DisableKeepAlives = config.Proxy, true
	transport.TLSClientConfig, err = rest.TLSConfigFor(config)
	config.Transport, config.TLSClientConfig, config.Proxy = transport, rest.TLSClientConfig{}, nil
	return err
}
