package openstack

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"path"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

var volume = &resource{
	kind: cloud.Volume, label: volumeLabel,
	names: map[string]string{
		"display_name": "name", "display_description": "description", "image_id": "imageRef",
		"source_volume_id": "source_volid", "scheduler_hints": "OS-SCH-HNT:scheduler_hints",
	},
	prepare: func(ctx context.Context, s *step, body cloud.Object) error {
		if err := textValues(body, "metadata"); err != nil {
			return err
		}
		return s.fill(ctx, body, "imageRef", imageLabel)
	},
	finish: func(ctx context.Context, s *step, found cloud.Object) error {
		if s.dialect == modern && !isExternal(s.Call.Self) && !s.Updating {
			return nil // start waits
		}
		return publishVolume(ctx, s, found)
	},
	published: []string{"availability_zone", "bootable", "size", "device_name"},
}

func awaitVolume(ctx context.Context, s *step) error {
	found, err := s.Get(ctx, cloud.Volume, s.id())
	if err != nil {
		return err
	}
	return publishVolume(ctx, s, found)
}

func publishVolume(_ context.Context, s *step, found cloud.Object) error {
	if err := cloud.Volume.Ready(found); err != nil {
		return err
	}
	s.runtime()["availability_zone"], s.runtime()["size"] = found["availability_zone"], found["size"]
	s.runtime()["bootable"] = found.Flag("bootable")
	return nil
}

var volumeType = &resource{
	kind: cloud.VolumeType, label: "type",
	names:   map[string]string{"is_public": "os-volume-type-access:is_public"},
	prepare: func(_ context.Context, _ *step, body cloud.Object) error { return textValues(body, "extra_specs") },
}

// textValues writes the values of a mapping as text, which is all that metadata may hold.
func textValues(body cloud.Object, key string) error {
	mapping, err := merged(layer{body, key})
	for name := range mapping {
		mapping[name] = mapping.Text(name)
	}
	body[key] = mapping
	return err
}

var image = &resource{
	kind: cloud.Image, label: imageLabel,
	prepare: func(_ context.Context, _ *step, body cloud.Object) error {
		delete(body, "data")
		return nil
	},
	finish: func(ctx context.Context, s *step, found cloud.Object) error {
		switch file, _ := imageSource(s); {
		case isExternal(s.Call.Self):
		case found["status"] == "saving" && file != "": // Glance queues it again once it sees that an upload was cut off
			return cloud.Image.Ready(found)
		case found["status"] == "queued" && found["os_glance_import_task"] == nil:
			return loadImage(ctx, s)
		}
		return nil
	},
}

// imageSource returns the file or else the URL that holds an image's data.
func imageSource(s *step) (file, url string) {
	return cmp.Or(s.inputs.Object("args").Text("data"),
		s.Properties.Object(imageLabel).Text("data")), s.Properties.Text("image_url")
}

func loadImage(ctx context.Context, s *step) error {
	name, url := imageSource(s)
	if name == "" {
		if url == "" {
			return nil
		}
		_, err := s.Do(ctx, cloud.Image, s.id(), http.MethodPost, "import", cloud.Object{
			"method": cloud.Object{"name": "web-download", "uri": url},
		})
		return err
	}
	files := s.Call.Engine.Files()
	if name = path.Clean(given.Path(name)); path.IsAbs(name) {
		if err := s.Call.Confinement.Refuse("upload the manager's files"); err != nil {
			return err
		}
		files, name = os.DirFS("/"), name[1:]
	}
	file, err := files.Open(name)
	if err != nil {
		return plugins.Fatalf("the image's data: %w", err)
	}
	defer file.Close()
	data, ok := file.(io.ReadSeeker)
	if !ok {
		return plugins.Fatalf("the image's data, %s, is not a plain file", name)
	}
	_, err = s.Do(ctx, cloud.Image, s.id(), http.MethodPut, "file", data)
	return err
}

func awaitImage(ctx context.Context, s *step) error {
	found, err := s.Get(ctx, cloud.Image, s.id())
	if err != nil {
		return err
	}
	file, url := imageSource(s)
	switch {
	case found.Text("os_glance_failed_import") != "":
		return plugins.Fatalf("the image service could not import %s", url)
	case found["status"] == "deactivated":
		return plugins.Fatalf("image %s is deactivated: an administrator must run `openstack image set --activate %[1]s`",
			s.id())
	case found.Text("status") == "queued" && file == "" && url == "":
		return nil // it stays empty until someone uploads its data
	}
	return cloud.Image.Ready(found)
}
