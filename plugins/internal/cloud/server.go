package cloud

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

// MaxUserData is Nova's limit, which counts the text in base64.
const MaxUserData = 65535

// SetUserData puts text in a server's request.
func SetUserData(body Object, text string) error {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	if len(encoded) > MaxUserData {
		return plugins.Fatalf("the user data takes %d bytes in base64, and Nova's limit is %d", len(encoded), MaxUserData)
	}
	body.Set("user_data", encoded)
	return nil
}

// softDeleted is the status of a server that Nova keeps, with its ports and volumes, in case its delete is regretted.
const softDeleted = "SOFT_DELETED"

func taskOf(server Object) string { return server.Text("OS-EXT-STS:task_state") }

// Servers has the requests that only Nova's servers take.
type Servers struct{ *Client }

// Servers returns the part of the client for servers.
func (c *Client) Servers() Servers { return Servers{c} }

// Power is a status to bring a server to.
type Power struct {
	status string
	// actions give the action that leads there from each other status.
	actions map[string]string
	// met lists the other statuses in which there is nothing to do.
	met []string
}

// The statuses that SetPower can bring about. A server that failed or was never
// built counts as stopped, so that it can be uninstalled.
var (
	Running = Power{
		status: "ACTIVE",
		actions: map[string]string{
			"SHUTOFF":           "os-start",
			"SUSPENDED":         "resume",
			"PAUSED":            "unpause",
			"SHELVED":           "unshelve",
			"SHELVED_OFFLOADED": "unshelve",
		},
	}
	Suspended = Power{
		status: "SUSPENDED", actions: map[string]string{"ACTIVE": "suspend"}, met: []string{"SHUTOFF", "PAUSED"},
	}
	Stopped = Power{
		status: "SHUTOFF", actions: map[string]string{"ACTIVE": "os-stop"},
		met: []string{"ERROR", "BUILD", "SUSPENDED", "PAUSED", "RESCUE", "SHELVED", "SHELVED_OFFLOADED", "UNKNOWN"},
	}
)

// SetPower returns the server once it has the wanted status, and a wait until then.
func (s Servers) SetPower(ctx context.Context, id string, want Power) (Object, error) {
	server, err := s.Get(ctx, Server, id)
	if err != nil {
		return nil, err
	}
	status, idle := server.Text("status"), taskOf(server) == ""
	if status == want.status && idle || slices.Contains(want.met, status) {
		return server, nil
	}
	if err := Server.failure(server); err != nil {
		return nil, err
	}
	if action := want.actions[status]; action != "" && idle {
		if _, err := s.Do(ctx, Server, id, http.MethodPost, "action", Object{action: nil}); err != nil && !isConflict(err) {
			return nil, err
		}
	} else if idle && slices.Contains([]string{"RESCUE", "SHELVED", "SHELVED_OFFLOADED", "VERIFY_RESIZE"}, status) {
		return nil, plugins.Fatalf("%s is in status %s, from which it will not become %s",
			Server.describe(server), status, want.status)
	}
	return nil, plugins.Wait(buildLimit, "%s to be %s (it is %s)", Server.describe(server), want.status, status)
}

// shutdownLimit is how long a server that is about to be deleted is given to stop.
const shutdownLimit = 5 * time.Minute

// ShutDown stops a server ahead of its delete, if it can be. Nova deletes one in any state.
func (rm Remover) ShutDown(ctx context.Context, id string) error {
	const key = "shutting down"
	memo := Object(rm.Call.Memo)
	if memo[key] == nil {
		server, err := rm.Get(ctx, Server, id)
		if server["status"] != Running.status {
			return err
		}
		memo[key] = time.Now().UTC().Format(time.RFC3339Nano)
	} else if time.Since(timeOf(memo.Text(key))) > shutdownLimit {
		rm.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf("server %s has not stopped in %v", id, shutdownLimit))
		return nil
	}
	_, err := rm.Servers().SetPower(ctx, id, Stopped)
	return err
}

// ServerID returns the id of the instance's server, or "".
func (o Owner) ServerID() string { return o.claims.get(Slot{Kind: Server}).ID }

// BootedWith returns the id of the Image or the Flavor last asked of the instance's server, or "".
func (o Owner) BootedWith(kind *Kind) string {
	return o.claims.get(Slot{Kind: Server}).applied().Text(kind.Name + "Ref")
}

// FreePort reads a port, and fails if anything but server holds it.
func (s Servers) FreePort(ctx context.Context, id, server string) (Object, error) {
	port, err := s.Get(ctx, Port, id)
	if holder := port.Text("device_id"); holder != "" && holder != server {
		return nil, plugins.Fatalf("%s is in use by %s", Port.describe(port), holder)
	}
	return port, err
}

// Interface links a port to a server.
func Interface(port, server string) Link {
	return Link{
		key:        linkKey("interface", server, port),
		recipe:     []any{"interface", port, server},
		what:       fmt.Sprintf("port %s on server %s", port, server),
		atCreation: []*Kind{Server},
		device:     &device{Port, port, server},
		look: func(ctx context.Context, c *Client) (linkState, error) {
			current, err := c.Get(ctx, Port, port)
			return presentIf(current.Text("device_id") == server), err
		},
		make: func(ctx context.Context, c *Client) error {
			if _, err := c.Servers().FreePort(ctx, port, server); err != nil {
				return err
			}
			return c.Servers().attach(ctx, server, "os-interface", Object{"interfaceAttachment": Object{"port_id": port}})
		},
		undo: func(ctx context.Context, c *Client) error {
			current, err := c.Get(ctx, Port, port)
			if err != nil {
				return err
			} else if current["device_id"] == server && current["device_owner"] == "" && current["status"] != "ACTIVE" {
				// Cloudify's plugin only writes the server's id into a port, so Nova has nothing to detach.
				_, err = c.Update(ctx, Port, port, Object{"device_id": ""})
				return err
			}
			_, err = c.Do(ctx, Server, server, http.MethodDelete, "os-interface/"+url.PathEscape(port), nil)
			return err
		},
	}
}

// DetachPorts takes the ports that this instance attached off a server.
func (l Linker) DetachPorts(ctx context.Context, server string) error {
	for _, port := range l.attached("interface", server) {
		if err := l.Unlink(ctx, Interface(port, server)); err != nil {
			return err
		}
	}
	return nil
}

// Attachment links a volume to a server. With no device path, Nova picks one.
func Attachment(volume, server, path string) Link {
	return Link{
		key:    linkKey("volume", volume, server),
		recipe: []any{"volume", volume, server, path},
		what:   fmt.Sprintf("volume %s on server %s", volume, server),
		device: &device{Volume, volume, server},
		look: func(ctx context.Context, c *Client) (linkState, error) {
			current, err := c.Get(ctx, Volume, volume)
			if current["status"] == "reserved" {
				return c.Servers().reservation(ctx, volume, server)
			}
			if slices.Contains([]string{"creating", "downloading", "attaching", "detaching"}, current.Text("status")) {
				return changing, err
			}
			return presentIf(AttachmentOf(current, server) != nil), err
		},
		make: func(ctx context.Context, c *Client) error {
			attachment := Object{"volumeId": volume}
			attachment.Set("device", path)
			return c.Servers().attach(ctx, server, "os-volume_attachments", Object{"volumeAttachment": attachment})
		},
		undo: func(ctx context.Context, c *Client) error { return c.Servers().detachVolume(ctx, volume, server) },
	}
}

// AttachmentOf returns a volume's entry for a server, or nil.
func AttachmentOf(volume Object, server string) Object {
	for _, attachment := range volume.Objects("attachments") {
		if attachment.Text("server_id") == server {
			return attachment
		}
	}
	return nil
}

// attach waits for a server that is busy with something else.
func (s Servers) attach(ctx context.Context, id, path string, body Object) error {
	_, err := s.doIn(ctx, upTo(latestNova), Server, id, http.MethodPost, path, body)
	if !isConflict(err) {
		return err
	}
	server, readErr := s.Get(ctx, Server, id)
	if readErr != nil {
		return readErr
	}
	if failure := Server.failure(server); failure != nil {
		return failure
	}
	return plugins.Wait(releaseLimit, "%s: %s", Server.describe(server), refusalOf(err).message)
}

// exists asks for the metadata, as Nova answers a read of the server
// itself only after requests of its own to Neutron.
func (s Servers) exists(ctx context.Context, id string) bool {
	_, err := s.Do(ctx, Server, id, http.MethodGet, "metadata", nil)
	return err == nil
}
