package cloud

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	maxQuote = 500
	// maxParsed is where a reply that is not JSON is cut off. It may be an object of any size.
	maxParsed = 8 << 20
	// bareList is the key under which a reply that is a list is returned.
	bareList = "items"
)

var successCodes = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}

// request is one call of a service.
type request struct {
	// doing leads the message of an error, as in "creating network x".
	doing        string
	service      *service
	method, path string
	// base stands in for the URL under which the service's resources lie.
	base     string
	versions microversions
	// body is sent as JSON, unless it is an io.ReadSeeker.
	body    any
	headers map[string]string
	// parse makes the result from a reply that is not JSON.
	parse func(headers http.Header, body []byte) Object
}

func (c *connection) send(ctx context.Context, r request) (Object, error) {
	if err := c.stillThrottled(r.service); err != nil {
		return nil, err
	}
	version, err := c.negotiate(ctx, r)
	if err != nil {
		return nil, err
	}
	r.headers = with(r.headers, r.service.versionHeaders(version))
	reply, err := c.exchange(ctx, r)
	if refused, ok := errors.AsType[*throttled](err); ok {
		c.throttles.Store(r.service, refused)
	}
	return reply, err
}

func (c *connection) exchange(ctx context.Context, r request) (Object, error) {
	provider, base, err := c.reach(ctx, r.service)
	if err != nil {
		return nil, err
	}
	options := &gophercloud.RequestOpts{OkCodes: successCodes, MoreHeaders: r.headers, KeepResponseBody: true}
	if raw, ok := r.body.(io.ReadSeeker); ok {
		options.RawBody = struct{ io.ReadSeeker }{raw} // hides Close: the body may be sent again with a new token
	} else {
		options.JSONBody = r.body
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	reply, err := provider.Request(ctx, r.method, cmp.Or(r.base, base)+r.path, options)
	if err != nil {
		return nil, classify(r.doing, err)
	}
	defer reply.Body.Close()
	if r.parse != nil {
		data, err := io.ReadAll(io.LimitReader(reply.Body, maxParsed))
		return r.parse(reply.Header, data), classify(r.doing, err)
	}
	data, err := io.ReadAll(reply.Body)
	if err != nil || len(data) == 0 {
		return nil, classify(r.doing, err)
	}
	parsed, err := value.ParseJSON(data)
	if items, isList := parsed.([]any); isList {
		return Object{bareList: items}, nil
	}
	return AsObject(parsed), classify(r.doing, err)
}

// refusal is an HTTP error in the cloud's own words.
type refusal struct {
	doing  string
	status int
	// code is Neutron's name for the error, such as SecurityGroupRuleExists.
	code    string
	message string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s (HTTP %d); %s", r.doing, r.message, r.status, r.wayOn()), "; ")
}

// classify turns a failed request's error into one for users, which is fatal if
// sending the same again cannot help. It returns nil for nil.
func classify(doing string, err error) error {
	if err == nil {
		return nil
	}
	again, renewed := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err)
	if renewed {
		err = again.ErrOriginal
	}
	if renewal, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		// Keystone's status is not kept, lest its 404 be read as the resource's.
		cause := classify("renewing the token", renewal.ErrReauth)
		if IsFatal(cause) {
			return plugins.Fatalf("%s: %s", doing, cause.Error())
		}
		return fmt.Errorf("%s: %s", doing, cause.Error())
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return plugins.Fatalf("%s: %w; set ca_cert, or insecure", doing, err)
	}
	reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return fmt.Errorf("%s: %w", doing, err)
	}
	refused := &refusal{doing: doing, status: reply.Actual}
	refused.code, refused.message = quoteFault(reply.Body)
	refused.message = cmp.Or(refused.message, http.StatusText(reply.Actual))
	if reply.Actual == http.StatusTooManyRequests {
		pause, _ := retryAfter(reply.ResponseHeader)
		return &throttled{refused, time.Now().Add(pause)}
	}
	if reply.Actual >= 500 || reply.Actual == http.StatusRequestTimeout {
		return refused
	}
	if renewed && reply.Actual == http.StatusUnauthorized {
		// Keystone has just accepted the credentials, so it is the token that was revoked or is not known yet.
		return refused
	}
	return plugins.Fatal(refused)
}

// quoteFault finds the message, which each service wraps under a key of its own.
func quoteFault(body []byte) (code, message string) {
	parsed, _ := value.ParseJSON(body)
	fault := AsObject(parsed)
	for _, inner := range fault {
		if AsObject(inner).Text("message")+AsObject(inner).Text("faultstring") != "" {
			fault = AsObject(inner)
		}
	}
	message = cmp.Or(fault.Text("message"), fault.Text("faultstring"), string(body))
	for _, cause := range fault.Object("errors").Objects("errors") { // Designate's message says only that there are some
		message += fmt.Sprintf("; %s: %s", strings.Join(value.Strings(cause["path"]), "."), cause.Text("message"))
	}
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > maxQuote {
		message = strings.ToValidUTF8(message[:maxQuote], "") + "…"
	}
	return fault.Text("type"), message
}

func refusalOf(err error) refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return *refused
	}
	return refusal{}
}

// IsGone tells whether err says that a resource does not exist.
func IsGone(err error) bool { return refusalOf(err).status == http.StatusNotFound }

// IgnoreGone returns err unless it says that a resource does not exist.
func IgnoreGone(err error) error {
	if IsGone(err) {
		return nil
	}
	return err
}

// isConflict tells whether a request has met a state that may pass, which a lock is not.
func isConflict(err error) bool {
	refused := refusalOf(err)
	return refused.status == http.StatusConflict && refused.wayOn() == ""
}

// pendingBalancer matches Octavia's two ways of saying that a load balancer is busy.
var pendingBalancer = regexp.MustCompile(`immutable|Invalid state PENDING_\w+ of loadbalancer`)

// awaitingTurn makes a wait of a refusal that only says "not yet".
func awaitingTurn(err error) error {
	switch refused := refusalOf(err); {
	case isConflict(err) && pendingBalancer.MatchString(refused.message):
		return plugins.Wait(buildLimit, "the load balancer to finish another change")
	case strings.HasPrefix(refused.doing, "updating port") &&
		strings.Contains(strings.ToLower(refused.message), "floating ip"):
		return plugins.Wait(routeLimit, "a floating IP to be moved: %s", refused.message)
	case refused.code == "ExternalGatewayForFloatingIPNotFound":
		return plugins.Wait(routeLimit, "a router: %s", refused.message)
	}
	return err
}

// IsFatal tells whether a retry cannot mend err.
func IsFatal(err error) bool {
	_, fatal := errors.AsType[*plugins.FatalError](err)
	return fatal
}

// hadNoEffect tells whether a failed request is known to have changed nothing.
func hadNoEffect(err error) bool {
	status := refusalOf(err).status
	return status >= 400 && status < 500 || isUnreachable(err)
}

// isUnreachable tells whether err says that no connection could be made.
func isUnreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}
