package estate

import (
	"archive/zip"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/internal/archive"
)

func blueprintPath(tenant, id string) string {
	return "tenants/" + tenant + "/blueprints/" + id + ".tar.gz"
}
func pluginPath(tenant, id string) string { return "tenants/" + tenant + "/plugins/" + id + ".zip" }
func workdirPath(tenant, id string) string {
	return "tenants/" + tenant + "/deployments/" + id + ".b64zip"
}

// Size is how many bytes a deployment's instances and its working folder are read from.
func (e *Estate) Size(d *Deployment) int64 {
	if folder := e.files[workdirPath(d.folder, d.ID)]; folder != nil {
		return d.instancesSize() + int64(folder.UncompressedSize64)
	}
	return d.instancesSize()
}

func (d *Deployment) instancesSize() (size int64) {
	for _, file := range d.instances {
		size += int64(file.UncompressedSize64)
	}
	return size
}

// Instances reads the deployment's, in order of id.
func (d *Deployment) Instances() ([]*Instance, error) {
	if d.instancesSize() > maxInstances {
		return nil, fmt.Errorf("its instances take more than %d MiB", maxInstances>>20)
	}
	byID := map[string]*Instance{}
	keep := func(instance *Instance) error {
		if instance.ID == "" {
			return errors.New("an instance has no id")
		}
		byID[instance.ID] = instance
		return nil
	}
	for _, file := range d.instances {
		if err := readDump(file, func(records *dump) error { return each(records, keep) }); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *Instance) int { return cmp.Compare(a.ID, b.ID) }), nil
}

// WriteBlueprint writes a blueprint's archive.
func (e *Estate) WriteBlueprint(to io.Writer, b *Blueprint) error {
	return writeArchive(to, e.files[blueprintPath(b.folder, b.ID)])
}

// WritePlugin writes the archive of a plugin's wagon and YAML files.
func (e *Estate) WritePlugin(to io.Writer, p *Plugin) error {
	return writeArchive(to, e.files[pluginPath(p.folder, p.ID)])
}

func writeArchive(to io.Writer, file *zip.File) error {
	if file == nil {
		return errors.New("the source has no archive of it")
	} else if file.UncompressedSize64 > archive.MaxSize {
		return fmt.Errorf("its archive is larger than %d MiB", archive.MaxSize>>20)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}

// Workdir opens a deployment's working folder, which lasts as long as spool. It is nil if there is none.
func (e *Estate) Workdir(d *Deployment, spool *archive.Spool) (*zip.Reader, error) {
	file := e.files[workdirPath(d.folder, d.ID)]
	if file == nil {
		return nil, nil
	} else if file.UncompressedSize64 > maxWorkdir {
		return nil, fmt.Errorf("its archive is larger than %d GiB", maxWorkdir>>30)
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if _, err := io.Copy(spool, base64.NewDecoder(base64.StdEncoding, content)); err != nil {
		return nil, err
	}
	return openZip(spool.Content())
}

func drain(rest io.Reader) error {
	_, err := io.Copy(io.Discard, rest)
	return err
}
