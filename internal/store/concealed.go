package store

import (
	"crypto/rand"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

var concealed = table[redact.Secret]{"concealed", "concealed text"}

// Concealed returns the texts that are, or have been, secrets of a deployment.
func (in DeploymentView) Concealed(k DeploymentKey) ([]redact.Secret, error) {
	return concealed.list(in.v, k.prefix())
}

// Conceal adds to a deployment's secrets. A record's key is random, as a digest
// in clear would let a weak secret be guessed.
func (in DeploymentTx) Conceal(k DeploymentKey, secrets ...redact.Secret) {
	for _, secret := range secrets {
		concealed.put(in.tx, k.prefix()+rand.Text(), secret)
	}
}

// originSeparator is in no key, tenant or user's ID.
const originSeparator = "\n"

// ParseOrigin returns, with no value, the secret that one of a value.Secret's Origins names, as it was when
// it was read.
func ParseOrigin(origin string) *Secret {
	key, owner, restricted := strings.Cut(origin, originSeparator)
	tenant, creator, _ := strings.Cut(owner, originSeparator)
	return &Secret{Tenant: tenant, Key: key, Hidden: restricted, CreatedBy: creator}
}

// Tainted returns the secret's value as a value.Secret.
func (s *Secret) Tainted() any {
	if !s.Structured {
		return s.taint(s.Value)
	}
	parsed, _ := value.ParseJSON([]byte(s.Value)) // it was checked when it was stored
	return s.taint(parsed)
}

func (s *Secret) taint(v any) any {
	origin := s.Key
	if s.Hidden || s.Visibility == Private {
		origin = strings.Join([]string{s.Key, s.Tenant, s.CreatedBy}, originSeparator)
	}
	return value.Secret{V: v, Shown: value.Redacted, Origins: []string{origin}}.Tainted()
}

// Texts returns the secret's value and, if that is JSON, each part that a script may pick from it.
func (s *Secret) Texts() []redact.Secret {
	parsed, _ := value.ParseJSON([]byte(s.Value)) // most secrets are not JSON
	return redact.Of([]any{s.taint(s.Value), value.Hide(parsed, s.Tainted())})
}

// upgradeConcealed has the texts of format 1, whose plans and runtime properties
// hold no taints, found wherever they stand. It notes which are stored secrets.
func (tx *Tx) upgradeConcealed() error {
	texts := map[string]string{}
	err := table[string](concealed).scan(&tx.View, "", "", func(key, text string) bool {
		texts[key] = text
		return true
	})
	originsByTenant := map[string]map[string][]string{}
	for key, text := range texts {
		tenant, _, _ := strings.Cut(key, separator)
		if originsByTenant[tenant] == nil && err == nil {
			originsByTenant[tenant], err = tx.Secrets().originsByText(tenant)
		}
		concealed.put(tx, key, redact.Secret{Text: text, Origins: originsByTenant[tenant][text], Untainted: true})
	}
	return err
}

func (in SecretView) originsByText(tenant string) (map[string][]string, error) {
	stored, err := in.List(tenant)
	if err != nil {
		return nil, err
	}
	origins := map[string][]string{}
	for _, secret := range stored {
		for _, part := range secret.Texts() {
			origins[part.Text] = append(origins[part.Text], part.Origins...)
		}
	}
	return origins, nil
}
