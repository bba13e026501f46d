package signals

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/fault"
)

// signatureLife is how far a signed request's date may be from ours, as in Keystone.
const signatureLife = 15 * time.Minute

var authorizationV4 = regexp.MustCompile(
	`^AWS4-HMAC-SHA256 Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]+)$`)

// signedRequest is one with version 4 of Amazon's signature, as heat-cfntools send it.
type signedRequest struct {
	keyID, scope, signature string
	// text is what has been signed.
	text string
}

func parseSigned(r *http.Request, body []byte, now time.Time) (signedRequest, error) {
	parts := authorizationV4.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return signedRequest{}, fault.New(fault.Invalid, "the request needs an AWS signature of version 4")
	}
	s := signedRequest{keyID: parts[1], scope: parts[2], signature: parts[4]}
	headers, date := parts[3], r.Header.Get("X-Amz-Date")
	if sent, err := time.Parse("20060102T150405Z", date); err != nil || now.Sub(sent).Abs() > signatureLife {
		return s, fault.New(fault.Invalid, "X-Amz-Date must be within %s of the manager's clock", signatureLife)
	}
	canonical := []string{r.Method, r.URL.EscapedPath(), strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	for name := range strings.SplitSeq(headers, ";") {
		text := r.Header.Get(name)
		if name == "host" {
			text = r.Host
		}
		canonical = append(canonical, name+":"+text)
	}
	canonical = append(canonical, "", headers, fmt.Sprintf("%x", sha256.Sum256(body)))
	digest := sha256.Sum256([]byte(strings.Join(canonical, "\n")))
	s.text = fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, s.scope, digest)
	return s, nil
}

// madeWith tells whether the signer had secret.
func (s signedRequest) madeWith(secret string) bool {
	sum := []byte("AWS4" + secret)
	for _, text := range append(strings.Split(s.scope, "/"), s.text) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(text))
		sum = mac.Sum(nil)
	}
	return hmac.Equal([]byte(hex.EncodeToString(sum)), []byte(s.signature))
}
