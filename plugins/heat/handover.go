package heat

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// physicalName differs between generations, as two resources may not share one.
func (s *step) physicalName() string {
	const shortID = 12
	name := cloud.Object(s.Call.Inputs).Text("name")
	if s.Instance.Generation == 0 || len(name) < shortID {
		return name
	}
	sum := sha256.Sum256([]byte(s.Instance.Mark))
	return name[:len(name)-shortID] + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:shortID])
}

func addHandover(map[string]plugins.Operation, *cloud.Pool) {}
