package component

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math/big"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const maxPasswordLength = 4096

// ownPassword is the private note that the instance made its secret.
const ownPassword = "component.password"

// adoptedPassword is the private note of the name that Cloudify gave the secret, by a default of its own. The runtime
// property cannot serve, as an operator may change that.
const adoptedPassword = "component.password_name"

// characterClasses are keyed by the property that says how many of each a
// password has at least, or with -1 that it has none.
var characterClasses = map[string]string{
	"uppercase": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"lowercase": "abcdefghijklmnopqrstuvwxyz",
	"digits":    "0123456789",
	"symbols":   "!#$%&()*+,-./:;<=>?@[]^_{|}~",
}

func randomBelow(n int) int {
	number, _ := rand.Int(rand.Reader, big.NewInt(int64(n))) // rand.Reader never fails
	return int(number.Int64())
}

func newPassword(properties value.Map) (string, error) {
	length, _ := properties["length"].(int64)
	if length < 1 || length > maxPasswordLength {
		return "", fmt.Errorf("a password's length must be from 1 to %d", maxPasswordLength)
	}
	var password []byte
	// add puts a random character at a random place, so that no shuffle is needed.
	add := func(characters string) {
		password = append(password, characters[randomBelow(len(characters))])
		last, place := len(password)-1, randomBelow(len(password))
		password[last], password[place] = password[place], password[last]
	}
	var allowed string
	for property, characters := range characterClasses {
		least, _ := properties[property].(int64)
		if least > length-int64(len(password)) {
			return "", fmt.Errorf("the password must have more characters of certain kinds than its length of %d", length)
		}
		for range least {
			add(characters)
		}
		if least >= 0 {
			allowed += characters
		}
	}
	if allowed == "" {
		return "", errors.New("every kind of character is ruled out for the password")
	}
	for len(password) < int(length) {
		add(allowed)
	}
	return string(password), nil
}

// passwordSecret is a node that stands for a generated secret.
type passwordSecret struct{ *plugins.Call }

func (s *step) password() passwordSecret { return passwordSecret{s.Call} }

func (s passwordSecret) key() string {
	name, _ := s.Self.Properties["secret_name"].(string)
	adopted, _ := s.Self.Private[adoptedPassword].(string)
	return cmp.Or(name, adopted, string(s.Self.ID))
}

func (s passwordSecret) validate(context.Context) error {
	_, err := newPassword(s.Self.Properties)
	return plugins.Fatal(err)
}

func (s passwordSecret) create(ctx context.Context) error {
	key := s.key()
	s.Self.Runtime["secret_name"] = key
	password, err := s.Engine.Secrets().Get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		password, err = s.store(ctx, key)
	} else if err == nil && s.Self.Private[ownPassword] == nil &&
		!value.Truthy(s.Self.Properties["use_secret_if_exists"]) {
		err = plugins.Fatalf("secret %q exists already: choose another secret_name, or set use_secret_if_exists", key)
	}
	if err == nil {
		s.Self.Runtime["password"] = password
	}
	return err
}

func (s passwordSecret) store(ctx context.Context, key string) (string, error) {
	password, err := newPassword(s.Self.Properties)
	if err != nil {
		return "", plugins.Fatal(err)
	}
	s.Self.Private[ownPassword] = true
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return "", err
	}
	return password, s.Engine.Secrets().Set(ctx, key, password)
}

func (s passwordSecret) delete(ctx context.Context) error {
	if s.Self.Private[ownPassword] != nil {
		if err := s.Engine.Secrets().Delete(ctx, s.key()); err != nil {
			return err
		}
	}
	delete(s.Self.Private, ownPassword)
	delete(s.Self.Private, adoptedPassword)
	delete(s.Self.Runtime, "secret_name")
	delete(s.Self.Runtime, "password")
	return nil
}
