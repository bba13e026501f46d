package openstacktest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const accountPath = "/object-store/v1/AUTH_" + userName

// objectStorage is Swift. A container has its "headers", and the content of its "objects".
type objectStorage struct {
	*Cloud
	containers *table
}

func addObjectStorage(c *Cloud) {
	s := objectStorage{c, &table{}}
	c.tables["containers"] = s.containers
	c.handleRaw("GET "+accountPath+"/{$}", func(w http.ResponseWriter, r *http.Request) {
		var names []string
		for _, container := range s.containers.items {
			names = append(names, container.ID())
		}
		listNames(w, r, names)
	})
	c.handle("POST "+accountPath+"/{$}", func(*http.Request, object) (object, *refusal) { return nil, nil })
	c.handleRaw(accountPath+"/{container}", s.serveContainer)
	c.handleRaw(accountPath+"/{container}/{object...}", s.serveObject)
	c.routes.HandleFunc("PUT "+accountPath+"/{container}/{object...}", s.upload)
}

func listNames(w http.ResponseWriter, r *http.Request, names []string) {
	listed := []object{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if name > r.URL.Query().Get("marker") {
			listed = append(listed, object{"name": name})
		}
	}
	_ = json.NewEncoder(w).Encode(listed) // w is a recorder
}

func (s objectStorage) serveContainer(w http.ResponseWriter, r *http.Request) {
	container, refused := s.containers.need(r.PathValue("container"))
	if refused != nil && r.Method != http.MethodPut {
		respond(w, nil, refused)
		return
	} else if refused != nil {
		container = s.add(s.containers, object{"id": r.PathValue("container")})
	}
	headers, objects := container.Child("headers"), container.Child("objects")
	switch r.Method {
	case http.MethodPut, http.MethodPost:
		for name := range r.Header {
			if rest, removes := strings.CutPrefix(name, "X-Remove-"); removes {
				delete(headers, "X-"+rest)
			} else if strings.HasPrefix(name, "X-Container-") || name == "X-Versions-Location" {
				headers[name] = r.Header.Get(name)
			}
		}
	case http.MethodDelete:
		if len(objects) > 0 {
			respond(w, nil, refuse(http.StatusConflict, "There was a conflict."))
			return
		}
		s.containers.remove(container)
	default:
		for name := range headers {
			w.Header().Set(name, headers.Text(name))
		}
		size := 0
		for name := range objects {
			size += len(objects.Text(name))
		}
		w.Header().Set("X-Container-Object-Count", strconv.Itoa(len(objects)))
		w.Header().Set("X-Container-Bytes-Used", strconv.Itoa(size))
		listNames(w, r, slices.Collect(maps.Keys(objects)))
	}
}

func (s objectStorage) serveObject(w http.ResponseWriter, r *http.Request) {
	container, _ := s.containers.need(r.PathValue("container"))
	objects, name := container.Object("objects"), r.PathValue("object")
	switch {
	case objects[name] == nil:
		respond(w, nil, refuse(http.StatusNotFound, "The resource could not be found."))
	case r.Method == http.MethodDelete:
		delete(objects, name)
	default:
		_, _ = io.WriteString(w, objects.Text(name)) // w is a recorder
	}
}

// upload takes a token, or a URL that is signed with the container's key.
func (s objectStorage) upload(w http.ResponseWriter, r *http.Request) {
	container, refused := s.containers.need(r.PathValue("container"))
	headers, query := container.Object("headers"), r.URL.Query()
	signature := hmac.New(sha256.New, []byte(headers.Text("X-Container-Meta-Temp-Url-Key")))
	fmt.Fprintf(signature, "PUT\n%s\n%s", query.Get("temp_url_expires"), strings.TrimPrefix(r.URL.Path, "/object-store"))
	_, known := s.tokens[r.Header.Get("X-Auth-Token")]
	if !known && query.Get("temp_url_sig") != hex.EncodeToString(signature.Sum(nil)) {
		refused = unauthorized
	}
	if refused != nil {
		respond(w, nil, refused)
		return
	}
	objects, name := container.Child("objects"), r.PathValue("object")
	if objects[name] != nil && headers["X-Versions-Location"] != nil {
		objects[fmt.Sprintf("%03x%s/%s", len(name), name, s.newID())] = objects[name]
	}
	content, _ := io.ReadAll(r.Body) // it is in memory
	objects[name] = string(content)
	w.WriteHeader(http.StatusCreated)
}
