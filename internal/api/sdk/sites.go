package sdk

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/workflow"
)

// siteLabel stands for a deployment's site. There are no sites here, but
// the plugins for managed Kubernetes clusters fail unless they can assign one.
const siteLabel = "site"

type site struct {
	Name string `json:"name"`
}

type siteAssignment struct {
	Site string `json:"site_name"`
}

func createSite(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	const warning = "cfy-go has no sites, and keeps no location of %q. A deployment at that site gets it as the label %q"
	c.Call().Engine.Log(slog.LevelWarn, fmt.Sprintf(warning, r.PathValue("name"), siteLabel))
	return reply(w, http.StatusOK, site{r.PathValue("name")})
}

// setSite removes the label if no site is named.
func (a *API) setSite(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	assigned, err := read[siteAssignment](r.Body)
	if err != nil {
		return err
	}
	response, err := a.ask(aboutDeployment(r, http.MethodGet, r.PathValue("id"), nil), c)
	if err != nil {
		return err
	}
	var d client.Deployment
	if response.Status != http.StatusOK || json.Unmarshal(response.Body, &d) != nil {
		return forward(w, response)
	}
	labels := []map[string]string{}
	for _, label := range d.Labels {
		if label.Key != siteLabel {
			labels = append(labels, map[string]string{label.Key: label.Value})
		}
	}
	if assigned.Site != "" {
		labels = append(labels, map[string]string{siteLabel: assigned.Site})
	}
	change, err := json.Marshal(client.DetailsChange{Labels: labels})
	if err != nil {
		return err
	}
	return a.pass(w, aboutDeployment(r, http.MethodPatch, d.ID, change), c)
}
