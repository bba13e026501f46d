package sdk

import (
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
)

// blueprint has what the SDK reads before each download.
type blueprint struct {
	ID         string           `json:"id"`
	Tenant     string           `json:"tenant_name"`
	Visibility store.Visibility `json:"visibility"`
	Plan       struct {
		Namespaces map[string]string `json:"namespaces_mapping"`
	} `json:"plan"`
}

// prefixOf returns what begins the paths of a blueprint's files, if it is the caller's or one that that imports.
func prefixOf(c workflow.Caller, id string) (prefix string, own bool) {
	if id == c.Call().Blueprint {
		return "", true
	}
	for namespace, imported := range c.Topology().Plan().Namespaces {
		if imported == id {
			return namespace + "--", true
		}
	}
	return "", false
}

func describeBlueprint(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	b := blueprint{ID: r.PathValue("id"), Tenant: c.Call().Tenant, Visibility: store.Shared}
	if _, own := prefixOf(c, b.ID); !own {
		return errForeign
	}
	if b.Plan.Namespaces = c.Topology().Plan().Namespaces; b.Plan.Namespaces == nil {
		b.Plan.Namespaces = map[string]string{}
	}
	return reply(w, http.StatusOK, b)
}

// sendArchive gives all of the caller's files, for a plugin that wants them on a disk. Which of them it then reads is
// not known, so none counts as used: or else an edit of any file would have an update replace the instance.
func sendArchive(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if r.PathValue("id") != c.Call().Blueprint {
		return errForeign
	}
	files, err := archive.In(c.Files(), ".", nil)
	if err != nil {
		return err
	}
	zipped, err := files.Zipped(c.Call().Blueprint, "")
	if err != nil {
		return err
	}
	defer zipped.Close()
	w.Header().Set("Content-Type", "application/zip")
	http.ServeContent(w, r, "", time.Time{}, zipped.Content())
	return nil
}

func sendResource(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	prefix, own := prefixOf(c, r.PathValue("id"))
	if !own {
		return fault.New(fault.NotFound, "an operation reads the files of its own blueprint, and not of %q",
			r.PathValue("id"))
	}
	response := python.Resource(c.Call().Engine.Files(), prefix+r.PathValue("p"))
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // the recorder knows if it has failed
	return nil
}
