package auth

import (
	"cmp"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// ErrNamesake tells that a user or a group of that name is here, which is someone else for all that is known.
var ErrNamesake = errors.New("a user of this name is here already")

// AdoptUser adds another manager's user, whose UID is the same at each adoption, and tells whether that was new.
// One who came earlier gets only what they have never had: a password, further groups and further tenants.
func AdoptUser(tx *store.Tx, brought store.User) (isNew bool, err error) {
	if !validName().MatchString(brought.Name) {
		return false, fault.New(fault.Invalid, "the name is not valid here")
	}
	u, err := tx.Users().Get(brought.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		u, isNew = new(brought), true
		u.Roles, u.Groups = nil, nil
	case err != nil:
		return false, err
	case u.UID != brought.UID:
		return false, ErrNamesake
	}
	changed := adoptRoles(&u.Roles, &u.AdoptedIn, brought.Roles) || isNew
	if u.Password == "" && u.Subject == "" && brought.Password != "" {
		u.Password, changed = brought.Password, true
	}
	for _, group := range brought.Groups {
		if slices.Contains(u.AdoptedInto, group) {
			continue
		}
		if !slices.Contains(u.Groups, group) {
			u.Groups = append(u.Groups, group)
		}
		u.AdoptedInto, changed = append(u.AdoptedInto, group), true
	}
	if !changed {
		return false, nil
	}
	return isNew, putUser(tx, u)
}

// AdoptUserGroup is AdoptUser for a group.
func AdoptUserGroup(tx *store.Tx, brought store.UserGroup) (isNew bool, err error) {
	if checkGroupName(brought.Name) != nil {
		return false, fault.New(fault.Invalid, "the name is not valid here")
	}
	g, err := tx.Users().Groups().Get(brought.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		g, isNew = new(brought), true
		g.Roles = nil
	case err != nil:
		return false, err
	case g.UID != brought.UID:
		return false, ErrNamesake
	}
	if !adoptRoles(&g.Roles, &g.AdoptedIn, brought.Roles) && !isNew {
		return false, nil
	}
	return isNew, putUserGroup(tx, g)
}

// adoptRoles adds the roles in those tenants in which no adoption has given one yet.
func adoptRoles(roles *map[string]store.Role, adoptedIn *[]string, brought map[string]store.Role) (changed bool) {
	for tenant, role := range brought {
		if slices.Contains(*adoptedIn, tenant) {
			continue
		}
		if *roles == nil {
			*roles = map[string]store.Role{}
		}
		(*roles)[tenant] = cmp.Or((*roles)[tenant], role)
		*adoptedIn, changed = append(*adoptedIn, tenant), true
	}
	return changed
}

// cloudifyScheme begins a hash of Cloudify's, as it is stored here. The manager's salt follows, and then its own text.
const cloudifyScheme = "cloudify$"

// cloudifyHash is passlib's form, with at most six digits of rounds, so that no hash can stall sign-ins.
var cloudifyHash = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$pbkdf2-sha256\$([1-9]\d{0,5})\$([A-Za-z0-9./]{1,128})\$([A-Za-z0-9./]{43})$`)
})

// CloudifyPassword returns what store.User holds for a hash of a Cloudify manager that has a salt.
// It is "" if the hash is of no known form.
func CloudifyPassword(hash, managerSalt string) string {
	if !cloudifyHash().MatchString(hash) {
		return ""
	}
	return cloudifyScheme + base64.RawStdEncoding.EncodeToString([]byte(managerSalt)) + hash
}

// matchesCloudify follows Flask-Security, which signs a password with the manager's salt and then hashes that.
func matchesCloudify(stored, password string) bool {
	encodedSalt, hash, _ := strings.Cut(strings.TrimPrefix(stored, cloudifyScheme), "$")
	parts := cloudifyHash().FindStringSubmatch("$" + hash)
	if parts == nil {
		return false
	}
	decode := func(text string) []byte {
		data, _ := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(text, ".", "+")) // a damaged one matches nothing
		return data
	}
	signer := hmac.New(sha512.New, decode(encodedSalt))
	signer.Write([]byte(password))
	rounds, _ := strconv.Atoi(parts[1])
	key, err := pbkdf2.Key(sha256.New, base64.StdEncoding.EncodeToString(signer.Sum(nil)), decode(parts[2]), rounds,
		sha256.Size)
	return err == nil && hmac.Equal(key, decode(parts[3]))
}
