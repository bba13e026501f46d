package hub

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

const (
	issuerKey = "issuer"
	// calloutLimit is how long an agent waits for a manager that has frozen, before it tries another.
	calloutLimit = 10 * time.Second
)

// issuer returns the key that signs what an agent may do on an external broker.
// It is made on first use.
func issuer(ctx context.Context, s Store) (pair nkeys.KeyPair, err error) {
	err = s.Update(ctx, issuerKey, func(seed []byte) (_ []byte, err error) {
		if seed != nil {
			pair, err = nkeys.FromSeed(seed)
		} else {
			pair, err = nkeys.CreateAccount()
		}
		if err != nil {
			return nil, err
		}
		return pair.Seed()
	})
	return pair, err
}

// BrokerConfig returns the part of a NATS server's configuration with which it
// asks the managers of s about each agent that logs in.
func BrokerConfig(ctx context.Context, s Store) (string, error) {
	pair, err := issuer(ctx, s)
	if err != nil {
		return "", err
	}
	public, err := pair.PublicKey()
	return fmt.Sprintf(`authorization {
  timeout: %d
  users: [{user: manager, password: $CFY_GO_BUS_PASSWORD}]
  auth_callout {
    issuer: %s
    auth_users: [manager]
  }
}
`, int(calloutLimit.Seconds()), public), err
}

// answerCallouts confines agents on an external broker as doorman does on the
// embedded one. A broker without BrokerConfig never asks.
func (e *endpoints) answerCallouts(ctx context.Context, conn *nats.Conn) error {
	pair, err := issuer(ctx, e.config.Store)
	if err != nil {
		return err
	}
	if _, err := conn.QueueSubscribe(server.AuthCalloutSubject, "managers", func(message *nats.Msg) {
		verdict, err := e.judgeLogin(string(message.Data), pair)
		if err == nil {
			err = message.Respond([]byte(verdict))
		}
		if err != nil {
			e.config.Logger.Warn("a login to the bus was not answered", "error", err)
		}
	}); err != nil {
		return err
	}
	return conn.Flush()
}

func (e *endpoints) judgeLogin(question string, issuer nkeys.KeyPair) (string, error) {
	login, err := jwt.DecodeAuthorizationRequestClaims(question)
	if err != nil {
		return "", err
	}
	verdict := jwt.NewAuthorizationResponseClaims(login.UserNkey)
	if verdict == nil {
		return "", errors.New("the request names no user")
	}
	verdict.Audience = login.Server.ID
	if id := login.ConnectOptions.Username; e.registry.admits(e.ctx, id, login.ConnectOptions.Password) {
		user := jwt.NewUserClaims(login.UserNkey)
		user.Name, user.Audience = id, server.DEFAULT_GLOBAL_ACCOUNT
		user.Pub.Allow.Add(ownRoutes(id).Subject(wire.Up))
		user.Sub.Allow.Add(ownRoutes(id).Subject(wire.Down))
		if verdict.Jwt, err = user.Encode(issuer); err != nil {
			return "", err
		}
	} else {
		verdict.Error = "no agent has this name and password"
	}
	return verdict.Encode(issuer)
}
