package manager

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Sites keeps the places at which deployments are.
type Sites struct{ records }

var siteRecords = named[*store.Site]{store.Sites}

// Site is a place.
type Site struct {
	Name, Location string
	Origin
}

// SiteChange leaves as it is whatever is zero in it.
type SiteChange struct {
	// Location is "LATITUDE,LONGITUDE", or "" for none.
	Location   *string
	Visibility store.Visibility
	NewName    string
}

func showSite(s *store.Site) Site { return Site{s.ID, s.Location, namedOrigin(s.Named)} }

// Create stores a site.
func (s *Sites) Create(ctx context.Context, who auth.Principal, name string, c SiteChange) (shown Site, err error) {
	if c.NewName != "" {
		return shown, fault.New(fault.Invalid, "new_name applies only to a site that exists")
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		head, err := siteRecords.newHead(&tx.View, who, name)
		if err == nil {
			shown, err = putSite(tx, who, &store.Site{Named: head}, c)
		}
		return err
	})
	return shown, err
}

// Change changes a site. Its deployments follow it to a new name.
func (s *Sites) Change(ctx context.Context, who auth.Principal, name string, c SiteChange) (shown Site, err error) {
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		site, err := siteRecords.changeable(&tx.View, who, name)
		if err != nil {
			return err
		}
		if c.NewName != "" && c.NewName != name {
			if _, err := siteRecords.newHead(&tx.View, who, c.NewName); err != nil {
				return err
			}
			if err := leaveSite(tx, site, c.NewName); err != nil {
				return err
			}
			site.ID = c.NewName
		}
		shown, err = putSite(tx, who, site, c)
		return err
	})
	return shown, err
}

func putSite(tx *store.Tx, who auth.Principal, site *store.Site, c SiteChange) (_ Site, err error) {
	if c.Location != nil {
		if site.Location, err = readLocation(*c.Location); err != nil {
			return Site{}, err
		}
	}
	err = siteRecords.put(tx, who, site, c.Visibility)
	return showSite(site), err
}

func readLocation(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	first, second, _ := strings.Cut(text, ",")
	latitude, badLatitude := strconv.ParseFloat(strings.TrimSpace(first), 64)
	longitude, badLongitude := strconv.ParseFloat(strings.TrimSpace(second), 64)
	onEarth := math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180
	if badLatitude != nil || badLongitude != nil || !onEarth {
		return "", fault.New(fault.Invalid,
			"%q is no location: give a latitude from -90 to 90 and a longitude from -180 to 180, as 48.85,2.35", text)
	}
	return fmt.Sprintf("%v, %v", latitude, longitude), nil
}

// leaveSite deletes a site's record, and puts its deployments at the site named next, or with "" at none.
func leaveSite(tx *store.Tx, site *store.Site, next string) (err error) {
	tenants := []*store.Tenant{{Name: site.Tenant}}
	if site.Visibility == store.Global {
		tenants, err = tx.Tenants().List()
	}
	for _, t := range tenants {
		there, _, failure := tx.Deployments().Find(store.Where(t.Name, store.SiteField, site.ID))
		for _, d := range there {
			d.Site = next
			tx.Deployments().Put(d)
		}
		err = cmp.Or(err, failure)
	}
	store.Sites.Delete(tx, site)
	return err
}

// Delete removes a site. Its deployments are then at none.
func (s *Sites) Delete(ctx context.Context, who auth.Principal, name string) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		site, err := siteRecords.changeable(&tx.View, who, name)
		if err != nil {
			return err
		}
		return leaveSite(tx, site, "")
	})
}

// Get returns one site.
func (s *Sites) Get(ctx context.Context, who auth.Principal, name string) (Site, error) {
	site, err := store.Read(ctx, s.store, func(v *store.View) (*store.Site, error) {
		return siteRecords.read(v, who, name)
	})
	if err != nil {
		return Site{}, err
	}
	return showSite(site), nil
}

// List lists the sites.
func (s *Sites) List(ctx context.Context, who auth.Principal) ([]Site, error) {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Site, error) { return siteRecords.list(v, who) })
	return mapSlice(all, showSite), err
}

// Place puts a deployment at a site, or with "" at none.
func (s *Sites) Place(ctx context.Context, who auth.Principal, deployment, site string) (shown Deployment, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return shown, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		d, err := readDeployment(&tx.View, who, deployment)
		if err != nil {
			return err
		}
		d.Site = site
		tx.Deployments().Put(d)
		shown = showDeployment(d)
		return checkSite(&tx.View, who, d)
	})
	return shown, err
}

// checkSite refuses a site that is not there, or whose name the deployment would show to those who may not see it.
func checkSite(v *store.View, who auth.Principal, d *store.Deployment) error {
	if d.Site == "" {
		return nil
	}
	site, err := siteRecords.read(v, who, d.Site)
	if err == nil && site.Visibility == store.Private && d.Visibility != store.Private {
		return fault.New(fault.WrongState, "site %q is private, and deployment %q is not: widen the site first", d.Site, d.ID)
	}
	return err
}
