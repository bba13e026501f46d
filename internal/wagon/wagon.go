// Package wagon reads a wagon: an archive of a Python package's wheels and those that it needs,
// which is the form in which Cloudify's plugins are published.
package wagon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/internal/pep440"
)

const (
	// MaxSize bounds a wagon, and also the files that it holds.
	MaxSize = archive.MaxSize
	// WheelFolder is where the wheels are, in a wagon and in a folder that it was unpacked to.
	WheelFolder = "wheels"
	// MetadataFile is what makes an archive a wagon.
	MetadataFile = "package.json"

	maxMetadata = 1 << 20
)

// Metadata is what a wagon says of itself.
type Metadata struct {
	Package string `json:"package_name"`
	Version string `json:"package_version"`
	// Platform is "any", or a wheel's tag such as linux_x86_64.
	Platform string `json:"supported_platform"`
	// Pythons are tags such as py311.
	Pythons []string `json:"supported_python_versions"`
	// Wheels names the files in WheelFolder.
	Wheels      []string `json:"wheels"`
	ArchiveName string   `json:"archive_name,omitempty"`
	Source      string   `json:"package_source,omitempty"`
	BuiltOn     System   `json:"build_server_os_properties,omitzero"`
}

// System is the Linux distribution on which a wagon was built.
type System struct {
	Distribution string `json:"distribution,omitempty"`
	Version      string `json:"distribution_version,omitempty"`
	Release      string `json:"distribution_release,omitempty"`
}

// Wagon is one that has been read and found whole.
type Wagon struct {
	Metadata
	files archive.Tree
	spool *archive.Spool
}

// Read checks a wagon, which is a zip or a tar.gz. Scratch is a folder for a temporary file, or "" for the
// system's. The caller closes the wagon, and keeps raw readable until then.
func Read(raw *io.SectionReader, scratch string) (*Wagon, error) {
	w := &Wagon{spool: &archive.Spool{Folder: scratch}}
	if err := w.read(raw); err != nil {
		w.Close()
		return nil, fmt.Errorf("the wagon cannot be used: %w", err)
	}
	return w, nil
}

func (w *Wagon) read(raw *io.SectionReader) (err error) {
	if raw.Size() > MaxSize {
		return fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	if w.files, err = archive.ReadAs("wagon", raw, w.spool); err != nil {
		return err
	}
	if !w.files.Has(MetadataFile) {
		return errors.New("it has no " + MetadataFile)
	}
	text, err := w.files.ReadFile(MetadataFile, maxMetadata)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &w.Metadata); err != nil {
		return fmt.Errorf("its %s is not valid: %w", MetadataFile, err)
	}
	if err := w.checkMetadata(); err != nil {
		return err
	}
	return w.checkWheels()
}

// These become parts of paths and of command lines.
var (
	nameForm  = lazy.Regexp(`^[A-Za-z0-9]([\w.-]{0,198}[A-Za-z0-9])?$`)
	wheelForm = regexp.MustCompile(`^\w[\w.]*(-[\w.!+]+){4,5}\.whl$`)
)

func (w *Wagon) checkMetadata() error {
	if !nameForm().MatchString(w.Package) {
		return fmt.Errorf("its package_name %.60q is not the name of a package", w.Package)
	}
	version, err := pep440.Parse(w.Version)
	if err != nil {
		return fmt.Errorf("its package_version: %w", err)
	}
	w.Version, w.Platform = version.String(), cmp.Or(w.Platform, anyPlatform)
	return nil
}

// checkWheels holds the list to the files, and then makes it the list of the files: pip sees them all.
func (w *Wagon) checkWheels() error {
	for _, name := range w.Wheels {
		if !w.files.Has(WheelFolder + "/" + name) {
			return fmt.Errorf("it lacks the wheel %.200q, which its %s lists", name, MetadataFile)
		}
	}
	w.Wheels = nil
	for _, file := range w.files.Names() {
		if path.Dir(file) != WheelFolder || path.Ext(file) != ".whl" {
			continue
		}
		if !wheelForm.MatchString(path.Base(file)) {
			return fmt.Errorf("%.200q is not the name of a wheel", file)
		}
		if err := w.checkWheel(file); err != nil {
			return fmt.Errorf("the wheel %s is broken: %w", path.Base(file), err)
		}
		w.Wheels = append(w.Wheels, path.Base(file))
	}
	if !w.Holds(w.Package) {
		return fmt.Errorf("it has no wheel of %s itself", w.Package)
	}
	return nil
}

func (w *Wagon) checkWheel(file string) error {
	wheel, err := archive.Spooled(w.spool.Folder, func(to io.Writer) error { return w.files.Copy(to, file) })
	if err != nil {
		return err
	}
	defer wheel.Close()
	return archive.CheckZip("wheel", wheel.Content())
}

// Holds tells whether the wagon has a wheel of a package, such as cloudify-common.
func (m Metadata) Holds(pkg string) bool {
	return slices.ContainsFunc(m.Wheels, func(wheel string) bool {
		name, _, _ := strings.Cut(wheel, "-")
		return pep440.Normalize(name) == pep440.Normalize(pkg)
	})
}

var fileNameForm = lazy.Regexp(`^\w[\w.+!-]{0,240}\.wgn$`)

// FileName returns a name to save the wagon under: its own, if that is safe.
func (m Metadata) FileName() string {
	if fileNameForm().MatchString(m.ArchiveName) {
		return m.ArchiveName
	}
	return m.Package + "-" + m.Version + ".wgn"
}

// Unpack writes the wagon's files to a folder, which it makes if need be. The wheels go to WheelFolder in it.
func (w *Wagon) Unpack(folder string) error { return w.files.WriteFolder(folder) }

// Close gives back the temporary file.
func (w *Wagon) Close() { w.spool.Close() }
