package heat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// stackBody is that of a create, an update, their previews and a validation.
type stackBody struct {
	Name        string          `json:"stack_name"`
	Template    json.RawMessage `json:"template"`
	TemplateURL string          `json:"template_url"`
	Environment json.RawMessage `json:"environment"`
	// Files holds texts, and templates that a client has parsed.
	Files            map[string]json.RawMessage `json:"files"`
	EnvironmentFiles []string                   `json:"environment_files"`
	Parameters       json.RawMessage            `json:"parameters"`
	Cleared          []string                   `json:"clear_parameters"`
	// Clients send each of these as text too.
	Tags            value.Box `json:"tags"`
	Timeout         value.Box `json:"timeout_mins"`
	DisableRollback value.Box `json:"disable_rollback"`

	Converge       value.Box `json:"converge"`
	FilesContainer string    `json:"files_container"`
	AdoptData      value.Box `json:"adopt_stack_data"`
}

func read[T any](r *request) (body T, err error) {
	err = json.NewDecoder(r.Body).Decode(&body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		err = invalid("The request's body is not valid: %v", err)
	}
	return body, err
}

// readStack returns what any request with a template asks for.
func readStack(r *request) (body stackBody, asked manager.NewStack, err error) {
	if body, err = read[stackBody](r); err != nil {
		return body, asked, err
	}
	switch {
	case body.FilesContainer != "":
		return body, asked, notSupported("files_container")
	case value.Truthy(body.AdoptData.V):
		return body, asked, notSupported("Stack Adopt")
	case strings.EqualFold(value.Text(body.Converge.V), "true"):
		return body, asked, notSupported("converge")
	}
	asked.Name = body.Name
	var badSource, badParameters, badSettings error
	asked.StackSource, badSource = body.source()
	asked.Parameters, badParameters = body.parameters()
	asked.StackSettings, badSettings = body.settings()
	return body, asked, errors.Join(badSource, badParameters, badSettings)
}

// textOf returns a document that may have come as text or parsed. JSON is given lines, for positions.
func textOf(document json.RawMessage) string {
	var text *string
	if len(document) == 0 || json.Unmarshal(document, &text) == nil {
		return *cmp.Or(text, new(""))
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, document, "", "  ") // it has been read as JSON
	return indented.String()
}

func (b stackBody) source() (manager.StackSource, error) {
	source := manager.StackSource{Template: textOf(b.Template), URL: b.TemplateURL, Files: map[string]string{}}
	for name, content := range b.Files {
		source.Files[name] = textOf(content)
	}
	// A client that names its environments sends their merger too, which must not be merged with them again.
	for _, name := range b.EnvironmentFiles {
		text, sent := source.Files[name]
		if !sent {
			return source, invalid("The environment file %.200q is not among the files", name)
		}
		source.Environments = append(source.Environments, text)
	}
	if text := textOf(b.Environment); len(b.EnvironmentFiles) == 0 && text != "" && text != "{}" {
		source.Environments = []string{text}
	}
	return source, nil
}

func (b stackBody) parameters() (value.Map, error) {
	if len(b.Parameters) == 0 {
		return nil, nil
	}
	parsed, err := value.ParseJSON(b.Parameters)
	parameters, isMapping := parsed.(map[string]any)
	if err != nil || parsed != nil && !isMapping {
		return nil, invalid("parameters must be a mapping")
	}
	return parameters, nil
}

func (b stackBody) settings() (settings manager.StackSettings, err error) {
	switch tags := b.Tags.V.(type) {
	case nil:
	case string:
		settings.Tags = append([]string{}, strings.FieldsFunc(tags, func(r rune) bool { return r == ',' })...)
	case []any:
		settings.Tags = describeAll(tags, value.Text)
	default:
		return settings, invalid("Invalid tags: give a list, or a text with commas")
	}
	if b.Timeout.V != nil {
		minutes, err := strconv.Atoi(value.Text(b.Timeout.V))
		if err != nil {
			return settings, invalid("Only integer is acceptable by 'timeout_mins'.")
		}
		settings.Timeout = &minutes
	}
	switch text := strings.ToLower(value.Text(b.DisableRollback.V)); {
	case b.DisableRollback.V == nil:
	case text == "true", text == "false":
		settings.RollsBack = new(text == "false")
	default:
		return settings, invalid("Unexpected value for parameter disable_rollback : %.80s", text)
	}
	return settings, nil
}

func readChange(r *request) (manager.StackChange, error) {
	body, asked, err := readStack(r)
	change := manager.StackChange{
		StackSource: asked.StackSource, Parameters: asked.Parameters, StackSettings: asked.StackSettings,
		Existing: r.Method == http.MethodPatch, Cleared: body.Cleared,
	}
	if !change.Existing && change.Tags == nil {
		change.Tags = []string{}
	}
	return change, err
}
