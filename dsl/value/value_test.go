package value_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func TestMapSurvivesJSON(t *testing.T) {
	want := value.Map{
		"whole": int64(1), "fraction": 1.0, "huge": 1e300, "infinite": math.Inf(1), "none": nil,
		"\x00call": []any{"looks", "like", "a", "call", "too"},
		"nested":   map[string]any{"get_secret": "only data"},
		"call": &value.Call{
			Name: "concat",
			Args: []any{"a", &value.Call{Name: "get_secret", Args: "key"}},
			Pos:  diag.Pos{File: "blueprint.yaml", Line: 3, Column: 7},
		},
	}
	data, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got value.Map
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v\nwant %#v", got, want)
	}
}

func TestPythonNotations(t *testing.T) {
	v := map[string]any{"b": []any{int64(1), 2.0, nil, true}, "a": "it's é\n"}
	if got, want := value.Text(v), `{'a': "it's é\n", 'b': [1, 2.0, None, True]}`; got != want {
		t.Errorf("Text = %s, want %s", got, want)
	}
	if got, want := value.SpacedJSON(v), `{"a": "it's \u00e9\n", "b": [1, 2.0, null, true]}`; got != want {
		t.Errorf("SpacedJSON = %s, want %s", got, want)
	}
	if got, want := value.Legible([]any{"é 日本\x1b\u202e"}), `["é 日本\u001b\u202e"]`; got != want {
		t.Errorf("Legible = %s, want %s", got, want)
	}
}
