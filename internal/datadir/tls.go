package datadir

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

const authorityKey = "authority"

// Certificate returns a fresh server certificate for hosts, and in PEM the
// authority that signed it, which it also writes to CAFile for clients to pin.
// The authority is made on first use and kept in the store, so that it stays the
// same for all managers of a cluster, and after a restore.
func (d Dir) Certificate(
	ctx context.Context, s *store.Store, hosts ...string,
) (certificate tls.Certificate, authority []byte, err error) {
	ca, err := loadAuthority(ctx, s)
	if err != nil {
		return certificate, nil, fmt.Errorf("the certificate authority: %w", err)
	}
	authority = certificatePEM(ca)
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
	certificate, err = issue(template, &ca)
	return certificate, authority, errors.Join(err, WriteFile(d.Path(CAFile), authority))
}

func certificatePEM(c tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw})
}

func loadAuthority(ctx context.Context, s *store.Store) (ca tls.Certificate, err error) {
	err = store.AgentData{Store: s}.Update(ctx, authorityKey, func(pair []byte) (_ []byte, err error) {
		if pair == nil {
			pair, err = newAuthority()
		}
		if err == nil {
			ca, err = tls.X509KeyPair(pair, pair)
		}
		return pair, err
	})
	return ca, err
}

// newAuthority returns a certificate and its key, in PEM.
func newAuthority() ([]byte, error) {
	ca, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "cfy-go authority"}, NotAfter: time.Now().AddDate(20, 0, 0),
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}, nil)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(ca.PrivateKey)
	return append(certificatePEM(ca), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), err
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
