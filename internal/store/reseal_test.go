package store

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// A table that Reseal missed would be lost with the older key.
func TestResealKnowsEachTable(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	found := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, declared := range regexp.MustCompile(`table\[\S+\]\{"([\w-]+)"`).FindAllSubmatch(source, -1) {
			found++
			if !slices.Contains(sealedTables, string(declared[1])) {
				t.Errorf("%s: add the table %s to sealedTables", file, declared[1])
			}
		}
	}
	if found < len(sealedTables)-1 {
		t.Errorf("only %d tables were found", found)
	}
}
