package datadir

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"
)

const caKeyFile = "ca.key"

// Certificate returns a fresh server certificate for hosts, signed by the
// folder's CA, which it makes on first use. Clients pin CAFile.
func (d Dir) Certificate(hosts ...string) (tls.Certificate, error) {
	ca, err := d.authority()
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("the certificate authority in %s: %w", d, err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "cfy-go"}, NotAfter: ca.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return issue(template, &ca)
}

func (d Dir) authority() (tls.Certificate, error) {
	if _, err := os.Stat(d.Path(CAFile)); !errors.Is(err, fs.ErrNotExist) {
		return tls.LoadX509KeyPair(d.Path(CAFile), d.Path(caKeyFile))
	}
	ca, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "cfy-go authority"}, NotAfter: time.Now().AddDate(20, 0, 0),
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}, nil)
	if err != nil {
		return ca, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(ca.PrivateKey)
	if err != nil {
		return ca, err
	}
	// The certificate comes last, as it tells that both are there.
	if err := WriteFile(d.Path(caKeyFile), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})); err != nil {
		return ca, err
	}
	return ca, WriteFile(d.Path(CAFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw}))
}

// issue signs template for a new key, which with no signer signs it itself.
func issue(template *x509.Certificate, signer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().AddDate(0, 0, -2) // a new guest's clock may be in the wrong time zone
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, &key.PublicKey, signer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
