package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// The files are read here and not by gophercloud's config/clouds, which passes
// over regions, endpoint overrides and every name but clouds.yaml.

// cloudsFile is clouds.yaml with secure.yaml laid over it.
type cloudsFile struct {
	path    string
	entries Object
}

func readClouds() (cloudsFile, error) {
	plain, path, err := readFirst(os.Getenv("OS_CLIENT_CONFIG_FILE"), "clouds")
	if err != nil {
		return cloudsFile{}, err
	}
	secure, securePath, err := readFirst(os.Getenv("OS_CLIENT_SECURE_FILE"), "secure")
	return cloudsFile{cmp.Or(path, securePath), overlaid(plain.Object("clouds"), secure.Object("clouds"))}, err
}

// onlyCloud returns the name of the file's entry if it has just one.
func (f cloudsFile) onlyCloud() string {
	if names := slices.Collect(maps.Keys(f.entries)); len(names) == 1 {
		return names[0]
	}
	return ""
}

// entry returns the settings of a cloud in a region, or with none named, in its first.
func (f cloudsFile) entry(name, region string) (settings, error) {
	own := underscored(f.entries.Object(name))
	switch {
	case f.path == "":
		return nil, fmt.Errorf("cloud %q is named, but there is no clouds.yaml", name)
	case f.entries.Object(name) == nil:
		return nil, fmt.Errorf("%s has no cloud %q", f.path, name)
	}
	entry, err := withProfile(own)
	if err == nil {
		entry, err = inRegion(entry, region)
	}
	if err != nil {
		return nil, fmt.Errorf("%s, cloud %q: %w", f.path, name, err)
	}
	found := flattened(entry)
	delete(found, "cloud")
	return found, nil
}

// withProfile lays an entry over the part of clouds-public.yaml that it names.
func withProfile(entry Object) (Object, error) {
	name := cmp.Or(entry.Text("profile"), entry.Text("cloud"))
	if name == "" {
		return entry, nil
	}
	public, _, err := readFirst("", "clouds-public")
	if err != nil {
		return nil, err
	}
	profile := public.Object("public-clouds").Object(name)
	hasRegion := entry["regions"] != nil || entry["region_name"] != nil
	if profile == nil && (flattened(entry)["auth_url"] == "" || !hasRegion) {
		return nil, fmt.Errorf("the profile %q is in no clouds-public.yaml, and openstacksdk's own are not built in: "+
			"put it there, or give the entry an auth_url and a region_name", name)
	}
	profile = underscored(profile)
	if hasRegion {
		delete(profile, "regions")
	}
	return overlaid(profile, entry), nil
}

// inRegion returns an entry with the name and the values of one of the regions that it lists.
func inRegion(entry Object, wanted string) (Object, error) {
	regions := slices.Concat(entry.List("regions"), entry.List("region_name"))
	if text, isText := entry["region_name"].(string); isText && len(regions) == 0 && strings.Contains(text, ",") {
		for name := range strings.SplitSeq(text, ",") {
			regions = append(regions, name)
		}
	}
	if len(regions) == 0 && value.Truthy(entry["regions"]) {
		return nil, errors.New("regions must be a list")
	} else if len(regions) == 0 {
		return entry, nil
	}
	var names []string
	for _, item := range regions {
		region := AsObject(item)
		if region == nil {
			region = Object{"name": item}
		}
		name := region.Text("name")
		if name == "" {
			return nil, errors.New("each of regions needs a name")
		} else if wanted == "" || wanted == name {
			return overlaid(overlaid(entry, underscored(region.Object("values"))), Object{"region_name": name}), nil
		}
		names = append(names, name)
	}
	return nil, fmt.Errorf("it has no region %q, only %s", wanted, strings.Join(names, ", "))
}

// overlaid merges mappings at every depth.
func overlaid(base, above Object) Object {
	merged := with(base, above)
	for key := range above {
		if base.Object(key) != nil && above.Object(key) != nil {
			merged[key] = overlaid(base.Object(key), above.Object(key))
		}
	}
	return merged
}

// underscored respells the keys of an entry, which may be written as the options of the command line.
func underscored(entry Object) Object {
	respelt := Object{}
	for key, item := range entry {
		if inner := AsObject(item); inner != nil {
			item = underscored(inner)
		}
		respelt[strings.ReplaceAll(key, "-", "_")] = item
	}
	return respelt
}

// readFirst looks for a file where openstacksdk does, and like it passes over one that it may not read.
func readFirst(named, stem string) (Object, string, error) {
	paths := []string{named}
	folders := []string{"."}
	for _, parent := range []string{os.Getenv("XDG_CONFIG_HOME"), given.Path("~/.config"), "/etc/xdg", "/etc"} {
		if parent != "" {
			folders = append(folders, filepath.Join(parent, "openstack"))
		}
	}
	for _, folder := range folders {
		for _, suffix := range []string{".yaml", ".yml", ".json"} {
			paths = append(paths, filepath.Join(folder, stem+suffix))
		}
	}
	for _, path := range paths {
		if mapping, err := readMapping(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return mapping, path, err
		}
	}
	return nil, "", nil
}

func readMapping(path string) (Object, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoded, err := value.ParseJSON(data) // which may be indented with tabs, as YAML may not
	if err != nil {
		decoded, err = yaml.Decode(path, data)
	}
	if err == nil && decoded != nil && AsObject(decoded) == nil {
		err = fmt.Errorf("%s must hold a mapping", path)
	}
	return AsObject(decoded), err
}
