package cloud

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/cfy-go/cfy-go/plugins"
)

// digest stands for a value that must not be stored, and that the cloud never shows.
func digest(v any) any { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(Object{"": v}.Text("")))) }

func (s subject) rebuilt() bool { return s.Call.Memo[actionKey("rebuild", s.ID)] != nil }

// rebuild takes the image and the user data at once, so that both cost one disk.
func rebuild(ctx context.Context, s subject, _, _ any) error {
	versions, arguments := microversions{}, Object{}
	for _, name := range []string{"imageRef", "adminPass", "preserve_ephemeral", "personality", "user_data"} {
		if given, has := s.body[name]; has {
			arguments[name] = given
		}
	}
	if _, renewed := arguments["user_data"]; renewed {
		versions = atLeast("2.57") // it takes user data in place of files
		delete(arguments, "personality")
	}
	return s.act(ctx, versions, "rebuild", arguments)
}

// failedRebuild tells whether the server is in error from an earlier update's
// rebuild, which another may mend.
func (s subject) failedRebuild() bool {
	begun := s.begun["imageRef"] != nil || s.begun["user_data"] != nil
	return begun && s.Call.MayDestroy && !s.rebuilt() && Server.failure(s.resource) != nil && taskOf(s.resource) == ""
}

func changePassword(ctx context.Context, s subject, _, _ any) error {
	if password := s.body.Text("adminPass"); password != "" {
		if _, err := s.Servers().SetPower(ctx, s.ID, Running); err != nil {
			return err
		}
		_, err := s.do(ctx, http.MethodPost, "action", Object{"changePassword": Object{"adminPass": password}})
		if refusalOf(err).status == http.StatusNotImplemented {
			err = plugins.Fatal(err)
		}
		if IsFatal(err) && s.applied()["adminPass"] == nil {
			// Nothing says that the password is new, and many guests take none.
			s.Call.Engine.Log(slog.LevelWarn, "the server keeps its password: "+err.Error())
		} else if err != nil {
			return err
		}
	}
	return s.achieve("adminPass")
}
