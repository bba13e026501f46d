package datadir

import (
	"crypto/x509"
	"os"
	"testing"
)

func TestCertificatesComeFromOneLastingAuthority(t *testing.T) {
	dir, roots := Dir(t.TempDir()), x509.NewCertPool()
	s, err := dir.OpenStore(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for i, host := range []string{"manager.example", "192.0.2.7"} {
		certificate, _, err := dir.Certificate(t.Context(), s, host)
		if err != nil {
			t.Fatal(err)
		}
		if authority, _ := os.ReadFile(dir.Path(CAFile)); i == 0 {
			roots.AppendCertsFromPEM(authority)
		}
		if _, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); err != nil {
			t.Error(err)
		}
		if certificate.Leaf.VerifyHostname("other.example") == nil {
			t.Error("it is good for another name")
		}
	}
}
