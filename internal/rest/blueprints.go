package rest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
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
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

func (s *server) addBlueprints() {
	s.routeRaw(auth.Author, "PUT /blueprints/{id}", http.StatusCreated, "Upload a form with params and blueprint_archive, or a bare archive", s.receiveUpload((*manager.Access).UploadBlueprint))
	s.routeRaw(auth.Author, "PUT /blueprints/{id}/validate", http.StatusCreated, "Compile an upload and store nothing", s.receiveUpload((*manager.Access).ValidateBlueprint))
	s.routeRaw(auth.View, "GET /blueprints/{id}/archive", http.StatusOK, "Download a blueprint as a zip archive", s.sendArchive)
	routeGet(s, auth.View, "/blueprints/{id}", (*manager.Access).Blueprint)
	routeIndexed(s, auth.View, "/blueprints", store.BlueprintFields, (*manager.Access).Blueprints)
	addSummary(s, "blueprints", indexedPage(s, store.BlueprintFields, (*manager.Access).Blueprints), counter{store.BlueprintFields, (*store.View).TallyBlueprints})
	addSearch(s, "/blueprints", indexedPage(s, store.BlueprintFields, (*manager.Access).Blueprints))
	routeChange(s, auth.Author, "PATCH /blueprints/{id}", http.StatusOK, (*manager.Access).ChangeBlueprint)
	routeChange(s, auth.Author, "PATCH /blueprints/{id}/set-visibility", http.StatusOK, (*manager.Access).ChangeBlueprint)
	routeDelete(s, auth.Author, "/blueprints/{id}", (*manager.Access).DeleteBlueprint)
}

func (s *server) receiveUpload(take func(*manager.Access, context.Context, string, client.Upload) (client.Blueprint, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadPatience)) // only a connection can stall
		r.Body = http.MaxBytesReader(w, r.Body, archive.MaxSize)
		upload, err := readUpload(r)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
			err = fault.New(client.BadParameters, "read the upload: %v", err)
		}
		var blueprint client.Blueprint
		if err == nil {
			blueprint, err = take(callerOf(r.Context()).Access, r.Context(), r.PathValue("id"), upload)
		}
		if err != nil {
			s.refuse(w, err)
			return
		}
		writeJSON(w, http.StatusCreated, blueprint)
	}
}

// readUpload takes a form, or as older clients send it, a bare archive.
func readUpload(r *http.Request) (upload client.Upload, err error) {
	if form, notForm := r.MultipartReader(); notForm == nil {
		err = readForm(form, &upload)
	} else {
		upload.MainFile, upload.URL = r.URL.Query().Get("application_file_name"), r.URL.Query().Get("blueprint_archive_url")
		upload.Visibility = r.URL.Query().Get("visibility")
		upload.Archive, err = io.ReadAll(r.Body)
	}
	if err == nil {
		upload.MainFile, err = url.PathUnescape(upload.MainFile)
	}
	return upload, err
}

func readForm(form *multipart.Reader, upload *client.Upload) error {
	for {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case part.FormName() == "params":
			err = json.NewDecoder(io.LimitReader(part, maxBodySize)).Decode(upload)
		case part.FormName() == "blueprint_archive":
			upload.Archive, err = io.ReadAll(part)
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
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Length", strconv.Itoa(len(zipped)))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.PathValue("id") + ".zip"}))
	_, _ = w.Write(zipped) // it fails only if the client has gone
}
