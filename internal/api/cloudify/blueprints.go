package cloudify

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (s *server) addBlueprints() {
	s.routeRaw(auth.Author, "PUT /blueprints/{id}", http.StatusCreated, "Upload a form with params and blueprint_archive, or a bare archive", s.receiveUpload((*manager.Access).UploadBlueprint))
	s.routeRaw(auth.Author, "PUT /blueprints/{id}/validate", http.StatusCreated, "Compile an upload and store nothing", s.receiveUpload((*manager.Access).ValidateBlueprint))
	s.routeRaw(auth.View, "GET /blueprints/{id}/archive", http.StatusOK, "Download a blueprint as a zip archive", s.sendArchive)
	routeGet(s, auth.View, "/blueprints/{id}", (*manager.Access).Blueprint)
	routeIndexed(s, auth.View, "/blueprints", store.BlueprintFields, (*manager.Access).Blueprints)
	addSummary(s, "blueprints", indexedPage(s, store.BlueprintFields, (*manager.Access).Blueprints), counter{store.BlueprintFields, func(v *store.View, q store.Query, fields []string) ([]store.Tally, error) {
		return v.Blueprints().Tally(q, fields)
	}})
	addSearch(s, "/blueprints", indexedPage(s, store.BlueprintFields, (*manager.Access).Blueprints))
	routeChange(s, auth.Author, "PATCH /blueprints/{id}", http.StatusOK, (*manager.Access).ChangeBlueprint)
	routeChange(s, auth.Author, "PATCH /blueprints/{id}/set-visibility", http.StatusOK, (*manager.Access).ChangeBlueprint)
	routeDelete(s, auth.Author, "/blueprints/{id}", (*manager.Access).DeleteBlueprint)
}

func (s *server) receiveUpload(take func(*manager.Access, context.Context, string, client.Upload) (client.Blueprint, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var upload client.Upload
		spool, err := s.receive(w, r, func(to io.Writer) error { return readUpload(r, &upload, to) })
		var blueprint client.Blueprint
		if err == nil {
			defer spool.Close()
			upload.Content = spool.Content()
			blueprint, err = take(callerOf(r.Context()).Access, r.Context(), r.PathValue("id"), upload)
		}
		if err != nil {
			s.refuse(w, err)
			return
		}
		writeJSON(w, http.StatusCreated, blueprint)
	}
}

// receive spools the archive that read finds in a request. The caller closes it.
func (s *server) receive(w http.ResponseWriter, r *http.Request, read func(io.Writer) error) (*archive.Spool, error) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadPatience)) // only a connection can stall
	r.Body = http.MaxBytesReader(w, r.Body, archive.MaxSize)
	spool, err := s.Manager.Spooled(read)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if _, ofDisk := errors.AsType[*fs.PathError](err); err != nil && !tooLarge && !ofDisk {
		err = fault.New(fault.Invalid, "read the upload: %v", err)
	}
	return spool, err
}

// readUpload takes a form, or as older clients send it, a bare archive.
func readUpload(r *http.Request, upload *client.Upload, files io.Writer) (err error) {
	if form, notForm := r.MultipartReader(); notForm == nil {
		err = readForm(form, upload, files)
	} else {
		upload.MainFile, upload.URL = r.URL.Query().Get("application_file_name"), r.URL.Query().Get("blueprint_archive_url")
		upload.Visibility = r.URL.Query().Get("visibility")
		_, err = io.Copy(files, r.Body)
	}
	if err == nil {
		upload.MainFile, err = url.PathUnescape(upload.MainFile)
	}
	return err
}

func readForm[T any](form *multipart.Reader, params *T, files io.Writer) error {
	for {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case part.FormName() == "params":
			err = json.NewDecoder(io.LimitReader(part, maxBodySize)).Decode(params)
		case part.FormName() == "blueprint_archive":
			_, err = io.Copy(files, part)
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) sendArchive(w http.ResponseWriter, r *http.Request) {
	zipped, err := callerOf(r.Context()).BlueprintArchive(r.Context(), r.PathValue("id"))
	if err != nil {
		s.refuse(w, err)
		return
	}
	defer zipped.Close()
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Length", strconv.FormatInt(zipped.Content().Size(), 10))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.PathValue("id") + ".zip"}))
	_, _ = io.Copy(w, zipped.Content()) // it fails only if the client has gone
}
