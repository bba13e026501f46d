package wire

import (
	"crypto/tls"
	"crypto/x509"
)

// The ways in which a host keeps its agent running.
const (
	Systemd = "systemd"
	Detach  = "detach"
)

// Setup is all that a host is told about its agent.
type Setup struct {
	ID string `json:"id"`
	// Name is that of the agent's folder and service.
	Name string `json:"name"`
	// Gates are the URLs, one for each manager, under which the agent enrols and finds its binary.
	Gates []string `json:"gates"`
	// Bus lists NATS URLs, with commas between.
	Bus string `json:"bus"`
	// Authority holds the only certificates that the agent trusts.
	Authority string `json:"authority"`
	// Token is exchanged, once, for the manager's trust in Secret, which the
	// host makes itself.
	Token  string `json:"token,omitempty"`
	Secret Secret `json:"secret,omitempty"`

	User string `json:"user,omitempty"`
	// Service is empty for Systemd where that can be used, and else Detach.
	Service string            `json:"service,omitempty"`
	BaseDir string            `json:"base_dir,omitempty"`
	Workers int               `json:"workers"`
	Env     map[string]string `json:"env,omitempty"`
}

// TLS pins Authority.
func (s Setup) TLS() *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(s.Authority))
	return config
}

// The paths under each of Setup.Gates. Each takes the agent's ID and its token or
// password as basic authentication.
const (
	// BinaryPath takes the query cpu, as GOARCH or as uname -m prints it.
	BinaryPath = "/agent/binary"
	// EnrolPath takes the secret as its body.
	EnrolPath = "/agent/enrol"
	// FailurePath takes the reason why an install script has failed.
	FailurePath = "/agent/failure"
)
