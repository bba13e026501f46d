package cloud

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	linkPrefix = "openstack.link."
	// doubtPrefix leads the time of a link's last request whose outcome is unknown.
	doubtPrefix = "openstack.doubt."
	// placePrefix leads the place in which a link was made.
	placePrefix = "openstack.place."
	// removalDoubt is the memo of the time of the last request to end a link whose outcome is unknown.
	removalDoubt = "removal in doubt"
	// patience is how long a change that runs in the background is given before it is asked for again.
	patience = 30 * time.Second
)

type linkState int

const (
	absent linkState = iota
	changing
	present
)

// Link is an attachment between two resources. It cannot carry a mark, so it is
// known by a record that is committed before it is made.
type Link struct {
	// key is the record's: a family, the shared resource, and what it is attached to.
	key string
	// recipe is what linkOf needs to make this link again.
	recipe []any
	// what reads as in "volume x on server y".
	what string
	// atCreation lists the kinds whose create request may have made the link.
	atCreation []*Kind
	look       func(context.Context, *Client) (linkState, error)
	make, undo func(context.Context, *Client) error
	// limit is how long it may take, if not releaseLimit.
	limit time.Duration
	// listed says that look reads a listing, which may lag behind a new link. So
	// undo is called whatever it shows, and must be done when it returns.
	listed bool
	// device is set for a port or a volume on a server.
	device *device
}

// Linker makes and undoes an instance's links, and keeps the record of them.
type Linker struct{ Owner }

// Links returns the part that attaches resources to each other.
func (o Owner) Links() Linker { return Linker{o} }

// Verify fails unless the link exists.
func (l Linker) Verify(ctx context.Context, link Link) error {
	state, err := link.look(ctx, l.Client)
	if err == nil && state != present {
		return plugins.Fatalf("both resources are external, so they must be connected already, but there is no %s", link.what)
	}
	return err
}

// Establish makes a link unless it exists, and waits until it does.
func (l Linker) Establish(ctx context.Context, link Link) error {
	if l.Adopting() {
		_, err := l.Adoption().TakeLink(ctx, link)
		return err
	}
	return l.drive(ctx, link, present, link.what, func() error {
		place, err := l.place(ctx)
		if err != nil {
			return err
		}
		recorded := l.Instance.Private[linkPrefix+link.key] != nil
		private := Object(l.Instance.Private)
		private[placePrefix+link.key] = place
		earlier := private.Text(doubtPrefix + link.key)
		private[linkPrefix+link.key], private[doubtPrefix+link.key] = link.recipe, time.Now().UTC().Format(time.RFC3339Nano)
		if err := l.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
		err = link.make(ctx, l.Client)
		if err == nil || hadNoEffect(err) || IsFatal(err) {
			delete(private, doubtPrefix+link.key)
			private.Set(doubtPrefix+link.key, earlier)
		}
		if err = awaitingTurn(err); !IsFatal(err) {
			return err
		}
		if wait := l.unsettledLink(link); wait != nil {
			return wait // what stands in the way may be that request's, which no listing shows yet
		}
		if !recorded {
			delete(private, linkPrefix+link.key)
			delete(private, placePrefix+link.key)
		}
		return err
	})
}

// unsettledLink returns a wait while a request for the link may yet land.
func (l Linker) unsettledLink(link Link) error {
	text := Object(l.Instance.Private).Text(doubtPrefix + link.key)
	if text == "" {
		return nil
	}
	sent, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return plugins.Fatalf("the record of the %s is damaged: %w", link.what, err)
	}
	if time.Since(sent).Abs() >= l.credentials.settleTime {
		return nil
	}
	return plugins.Wait(l.credentials.settleTime+releaseLimit, "the outcome of an earlier request for the %s", link.what)
}

// Unlink undoes a link if this instance made it, and waits until it is gone.
func (l Linker) Unlink(ctx context.Context, link Link) error {
	cameWithOurs := slices.ContainsFunc(link.atCreation, func(kind *Kind) bool { return l.Owns(Slot{Kind: kind}) })
	if l.Instance.Private[linkPrefix+link.key] == nil && !cameWithOurs {
		return nil
	}
	// A link that landed after its removal would hold its resources for good.
	if wait := l.unsettledLink(link); wait != nil {
		return wait
	}
	if err := l.followLink(ctx, link); err != nil {
		return err
	}
	moot, err := l.leaveToServer(ctx, link.device)
	switch {
	case moot || err != nil:
	case link.listed:
		if err = IgnoreGone(l.undo(ctx, link)); err == nil {
			err = l.unsettledRemoval(link)
		}
	default:
		err = l.Detach(ctx, link)
	}
	if err = IgnoreGone(err); err == nil {
		l.forget(link)
	}
	return err
}

func (l Linker) forget(link Link) {
	for _, prefix := range []string{linkPrefix, doubtPrefix, placePrefix} {
		delete(l.Instance.Private, prefix+link.key)
	}
}

// undo sends the request that ends a link.
func (l Linker) undo(ctx context.Context, link Link) error {
	err := link.undo(ctx, l.Client)
	if err != nil && !hadNoEffect(err) && !IsFatal(err) {
		l.Call.Memo[removalDoubt] = time.Now().UTC().Format(time.RFC3339Nano)
	}
	if !isConflict(err) {
		return err
	}
	if err := l.Servers().checkDetachable(ctx, link); err != nil {
		return err
	}
	return plugins.Wait(releaseLimit, "%s to be free to remove: %s", link.what, refusalOf(err).message)
}

// unsettledRemoval returns a wait while a request to end a link may yet land, which
// would end it once more after a heal or an update has made it again.
func (l Linker) unsettledRemoval(link Link) error {
	memo := Object(l.Call.Memo)
	if l.Call.Interrupted && memo[removalDoubt] == nil {
		memo[removalDoubt] = time.Now().UTC().Format(time.RFC3339Nano)
	}
	if l.Call.Workflow == "uninstall" || time.Since(timeOf(memo.Text(removalDoubt))).Abs() >= l.credentials.settleTime {
		return nil
	}
	return plugins.Wait(l.credentials.settleTime+releaseLimit,
		"the outcome of an earlier request to remove the %s", link.what)
}

// drive brings a link to the wanted state by calling act, but not at each poll.
func (l Linker) drive(ctx context.Context, link Link, want linkState, goal string, act func() error) error {
	state, err := link.look(ctx, l.Client)
	if err != nil || state == want {
		return err
	}
	// One operation may undo a link and make it again.
	askedKey := fmt.Sprint(link.key, " ", want)
	asked, _ := time.Parse(time.RFC3339Nano, Object(l.Call.Memo).Text(askedKey))
	if state != changing && time.Since(asked).Abs() > patience {
		actErr := act()
		if actErr == nil {
			l.Call.Memo[askedKey] = time.Now().UTC().Format(time.RFC3339Nano)
		}
		// Even a refusal may mean that an earlier request has just landed.
		state, err = link.look(ctx, l.Client)
		switch {
		case err == nil && state == want:
			return nil
		case actErr != nil && (err != nil || state != changing):
			return actErr
		case err != nil:
			return err
		}
	}
	return plugins.Wait(cmp.Or(link.limit, releaseLimit), "%s", goal)
}

// linkOf returns the link of a record, if it is of a family that is checked later.
func linkOf(recipe []any) (Link, bool) {
	if len(recipe) < 3 {
		return Link{}, false
	}
	texts := append(value.Strings(recipe), "")
	switch recipe[0] {
	case "router":
		return RouterInterface(texts[1], kinds[texts[2]], texts[3]), true
	case "gateway":
		return Gateway(texts[1], texts[2]), true
	case "floatingip":
		return Association(texts[1], texts[2], texts[3], false), true
	case "group":
		return Membership(texts[1], texts[2]), true
	case "route":
		return Route(texts[1], AsObject(recipe[2])), true
	case "pair":
		return AddressPair(texts[1], AsObject(recipe[2])), true
	case "interface":
		return Interface(texts[1], texts[2]), true
	case "volume":
		return Attachment(texts[1], texts[2], texts[3]), true
	case "sharing":
		return Sharing(AsObject(recipe[2])), true
	case "assignment":
		return Assignment(kinds[texts[1]], texts[2], kinds[texts[3]], texts[4], texts[5]), true
	case "member":
		return GroupMember(texts[1], texts[2]), true
	case "encryption":
		return encryption(texts[1], AsObject(recipe[2])), true
	}
	return Link{}, false
}

// recorded lists those that this instance has made.
func (l Linker) recorded() (links []Link) {
	for _, key := range slices.Sorted(maps.Keys(l.Instance.Private)) {
		if strings.HasPrefix(key, linkPrefix) {
			if link, ok := linkOf(Object(l.Instance.Private).List(key)); ok {
				links = append(links, link)
			}
		}
	}
	return links
}

// UnlinkAll undoes the links that this instance has made, but for those to keep.
func (l Linker) UnlinkAll(ctx context.Context, keep ...Link) error {
	for _, link := range l.recorded() {
		if !link.among(keep) {
			if err := l.Unlink(ctx, link); err != nil {
				return err
			}
		}
	}
	return nil
}

// among minds the details too, such as a volume's device.
func (l Link) among(links []Link) bool {
	return slices.ContainsFunc(links, func(other Link) bool {
		return other.key == l.key && value.Equal(other.recipe, l.recipe)
	})
}

// Renew makes the missing links again, and forgets those that have lost an end.
func (l Linker) Renew(ctx context.Context) error {
	missing, err := l.missing(ctx)
	for _, link := range missing {
		if err = l.Establish(ctx, link); IsGone(err) {
			l.forget(link)
		} else if err != nil {
			return err
		}
	}
	return IgnoreGone(err)
}

// attached lists the resources to which this instance has linked a shared one.
func (l Linker) attached(family, shared string) []string {
	var ids []string
	for _, key := range slices.Sorted(maps.Keys(l.Instance.Private)) {
		if id, ok := strings.CutPrefix(key, linkPrefix+linkKey(family, shared, "")); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func linkKey(family, shared, holder string) string { return family + "/" + shared + "/" + holder }

func presentIf(exists bool) linkState {
	if exists {
		return present
	}
	return absent
}

func (l Linker) missing(ctx context.Context) (missing []Link, err error) {
	for _, link := range l.recorded() {
		state, err := link.look(ctx, l.Client)
		if IgnoreGone(err) != nil {
			return nil, err
		}
		if state == absent {
			missing = append(missing, link)
		}
	}
	return missing, nil
}

// Relink makes the instance's links again, but for those that have lost an end.
func (l Linker) Relink(ctx context.Context) error {
	for _, link := range l.recorded() {
		if err := IgnoreGone(l.Establish(ctx, link)); err != nil {
			return err
		}
	}
	return nil
}
